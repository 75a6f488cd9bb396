//! The remembered inventory, which may save time but never change a choice.

use std::fs;

use serde_json::json;

use crate::launch::{cards, three_drivers};
use crate::support::fake::{device, of, platform};
use crate::support::sandbox::Sandbox;

/// Runs a program on the best GPU after `prepare`, and says whether other drivers were started.
#[track_caller]
fn surveys(sandbox: &Sandbox, prepare: &str) -> bool {
    sandbox.take_log();
    let ran = sandbox.shell(&format!("{prepare}\n$TOOL run type=gpu -- $SHOW"));
    assert_eq!(ran.quietly(), ["Cards: [A]"], "{prepare}");
    sandbox.take_log().contains("loaded Host")
}

#[test]
fn a_repeated_run_starts_only_the_programs_driver() {
    let sandbox = three_drivers();
    assert!(surveys(&sandbox, ""));
    sandbox.shell("TERM=dumb LOCAL_RANK=1 PMIX_RANK=7 $TOOL run type=gpu -- $SHOW").exits(0);
    assert_eq!(sandbox.take_log().matches("loaded").count(), 1);
    for fresh in ["list", "which"] {
        sandbox.tool(&[fresh]).exits(0);
        assert!(sandbox.take_log().contains("loaded Host"));
    }
}

#[test]
fn whatever_could_change_the_answer_causes_a_new_survey() {
    let sandbox = three_drivers();
    for change in [
        "export ANY_VARIABLE=1",
        "touch board.so",
        "cp -p host.so copy; mv copy host.so",
        "mv vendors/board.icd vendors/renamed.icd",
        "mkdir lib; cp $(ldd $SHOW | awk '/libOpenCL/ { print $3 }') lib; export LD_LIBRARY_PATH=$PWD/lib",
        "ulimit -d 8000000",
        "cd tmp",
        "touch -d '6 minutes ago' .cache/opencl-target/inventory-*",
        "touch -d tomorrow .cache/opencl-target/inventory-*",
    ] {
        surveys(&sandbox, "");
        assert!(!surveys(&sandbox, ""));
        assert!(surveys(&sandbox, change), "{change}");
    }
}

#[test]
fn an_expired_inventory_is_surveyed_again_but_not_rehearsed_again() {
    let sandbox = three_drivers();
    surveys(&sandbox, "");
    let script =
        "touch -d '1 hour ago' .cache/opencl-target/inventory-*; $TOOL run type=gpu -- true";
    sandbox.shell(script).exits(0);
    assert_eq!(sandbox.take_log().matches("loaded").count(), 3);
}

#[test]
fn no_match_and_fallbacks_never_come_from_memory() {
    let sandbox = three_drivers();
    assert_eq!(sandbox.shell("$TOOL run 'name=D|type=cpu' -- $SHOW").quietly(), ["Host: [CPU]"]);
    sandbox.add_fake("cards", &cards(&["D"]));
    assert_eq!(sandbox.shell("$TOOL run 'name=D|type=cpu' -- $SHOW").quietly(), ["Cards: [D]"]);
    sandbox.add_fake("cards", &cards(&["E"]));
    assert_eq!(sandbox.shell("$TOOL run name=E -- $SHOW").quietly(), ["Cards: [E]"]);
}

#[test]
fn a_survey_in_which_a_driver_failed_is_not_remembered() {
    let sandbox = three_drivers();
    let mut failing = of(&[platform("Cards", &[device("A", "gpu", json!({}))])]);
    failing["platforms"][0]["devices_error"] = json!(-5);
    sandbox.add_fake("cards", &failing);
    assert_eq!(
        sandbox.shell("$TOOL run type=any -- $SHOW").complains("cards.icd").lines(),
        ["Board: [FPGA]"]
    );
    sandbox.add_fake("cards", &cards(&["A"]));
    assert_eq!(sandbox.shell("$TOOL run type=any -- $SHOW").quietly(), ["Cards: [A]"]);
}

#[test]
fn damage_costs_only_time() {
    let sandbox = three_drivers();
    for damage in [
        "truncate -s 50 inventory-*",
        "sed -i s/FPGA/fpga/ inventory-*",
        "for file in inventory-*; do rm $file; mkfifo $file; done",
        "for file in inventory-*; do rm $file; mkdir -p $file/x; done",
        "echo $HOME/host.so | tee drivers-*/0.icd >/dev/null",
        "for folder in drivers-*; do echo $HOME/host.so >$folder/planted.icd; done",
        "truncate -s 9 drivers-*/lib*",
        "for folder in drivers-*; do rm -r $folder; touch $folder; done",
        "chmod 777 drivers-*",
    ] {
        surveys(&sandbox, "");
        let has_surveyed = surveys(&sandbox, &format!("(cd .cache/opencl-target; {damage})"));
        assert_eq!(has_surveyed, damage.contains("inventory"), "{damage}");
        assert!(!surveys(&sandbox, ""), "{damage}");
    }
}

#[test]
fn a_cache_that_is_unusable_or_open_to_others_gives_way_to_a_private_one() {
    for prepare in [
        "touch .cache",
        "mkdir -p .cache/opencl-target; chmod 777 .cache/opencl-target",
        "mkdir .cache; chmod 777 .cache",
        "unset HOME",
    ] {
        let sandbox = three_drivers();
        let script = format!(
            "{prepare}; $TOOL run name=B -- sh -c '$SHOW; cd $OCL_ICD_VENDORS; pwd; stat -c %a . ..'"
        );
        let ran = sandbox.shell(&script);
        let lines = ran.quietly();
        assert_eq!([lines[0], lines[2], lines[3]], ["Cards: [B]", "700", "700"]);
        assert!(lines[1].starts_with(sandbox.path("tmp").to_str().unwrap()), "{prepare}");
    }
}

#[test]
fn a_full_disk_costs_only_time() {
    let mut sandbox = three_drivers();
    surveys(&sandbox, "");
    let script = "ulimit -f 0; $TOOL run name=B -- $SHOW";
    assert_eq!(sandbox.unset("FAKE_LOG").shell(script).quietly(), ["Cards: [B]"]);
}

#[test]
fn sixty_four_launches_at_once_each_get_their_device() {
    let mut sandbox = three_drivers();
    let script = "for rank in $(seq 0 63); do LOCAL_RANK=$rank $TOOL run type=gpu,index=rank -- $SHOW >out.$rank & done; wait
        for rank in $(seq 0 63); do cat out.$rank; done";
    let expected: Vec<_> =
        ["Cards: [A]", "Cards: [B]", "Cards: [C]"].into_iter().cycle().take(64).collect();
    assert_eq!(sandbox.unset("FAKE_LOG").shell(script).quietly(), expected);
}

#[test]
fn the_cache_stays_small() {
    let sandbox = three_drivers();
    let script = "$TOOL run type=cpu -- true; touch -d '40 days ago' .cache/opencl-target/drivers-*
        for job in $(seq 50); do JOB=$job $TOOL run type=gpu -- true; done";
    sandbox.shell(script).exits(0);
    assert_eq!(fs::read_dir(sandbox.path(".cache/opencl-target")).unwrap().count(), 32 + 1);
}
