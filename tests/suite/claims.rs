//! `index=free`.

use serde_json::{Value, json};

use crate::support::fake::{self, device, of, platform};
use crate::support::jobs::{HOLD, own_cards, play, with_cards};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::LIBRARY;

#[test]
fn each_job_gets_the_best_free_card_and_a_late_one_waits_for_a_kill() {
    let script = include_str!("../scripts/claims/each_job_gets_the_best_free_card.sh");
    let ran = with_cards(2).shell_in_own_network(&[HOLD, script].concat());
    let lines = ran.lines();
    assert!(
        lines[1].contains(":0 is claimed by a job of ") && lines[2].ends_with(":1 G1"),
        "{ran:?}"
    );
    let waiting = "opencl-target: waiting for a free device";
    let expected = ["Cards: [G0]", lines[1], lines[2], "Cards: [G1]", "0", "Cards: [G0]", waiting];
    assert_eq!(lines[..7], expected);
    assert!(
        lines[8].starts_with("  G1 is claimed by a job of ") && lines[8].ends_with(": sleep 100")
    );
}

#[test]
fn a_claim_lasts_as_long_as_its_program_whatever_that_does() {
    // The program closes every descriptor, signals its whole group, and leaves a child behind that
    // has neither the inherited descriptor nor the device.
    let script = include_str!("../scripts/claims/a_claim_lasts_as_long.sh");
    let expected = ["      \"claimed\": true,", "Cards: [G0]", "Cards: [G0]"];
    assert_eq!(with_cards(1).shell(script).lines(), expected);
}

#[test]
fn claims_hold_between_drivers_and_inside_an_outer_run() {
    let cards = own_cards(2);
    let sandbox = Sandbox::playing(&of(&[platform("Cards", &cards)]));
    let mut again = cards.clone();
    again.iter_mut().for_each(|card| card["uuid"] = Value::Null);
    sandbox.add_fake("again", &of(&[platform("rusticl", &again)]));
    let script = r#"hold a platform=cards,index=free
        OCL_ICD_VENDORS=vendors/again.icd $TOOL run index=free -- $SHOW
        $TOOL run --all platform=rusticl -- $TOOL run index=free -- $SHOW"#;
    let ran = sandbox.shell(&[HOLD, script].concat());
    assert_eq!(ran.lines(), ["Cards: [G0]", "rusticl: [G1]", "rusticl: [G1]"]);
}

#[test]
fn identical_devices_without_an_address_are_claimed_one_by_one() {
    let name = format!("Twin {}", fastrand::u64(..));
    let twin = |log| device(&name, "cpu", json!({"build_log": log}));
    let sandbox = Sandbox::playing(&of(&[platform("Twins", &["first", "second"].map(twin))]));
    let script = r#"hold a index=free
        $TOOL run index=1 -- $TOOL run index=free -- $PROBE context '' build '#error' error ''"#;
    sandbox.shell_in_own_network(&[HOLD, script].concat()).exits(0).prints("second]");
}

#[test]
fn claims_hold_between_users_and_need_no_file() {
    let mut sandbox = with_cards(2);
    let script = include_str!("../scripts/claims/claims_hold_between_users_and_need_no.sh");
    let ran = sandbox.unset("FAKE_LOG").shell_as_root(&[HOLD, script].concat());
    assert_eq!(ran.lines(), ["Cards: [G0]", "Cards: [G1]", "Cards: [G0]", "0"]);
}

#[test]
fn a_big_job_is_not_overtaken_unless_it_is_stopped_or_interrupted() {
    let script = include_str!("../scripts/claims/a_big_job_is_not_overtaken_unless.sh");
    let expected = ["Cards: [G0]", "Cards: [G1]", "130", "Cards: [G0] [G1] [G2]", "Cards: [G0]"];
    assert_eq!(with_cards(3).shell(&[HOLD, script].concat()).lines(), expected);
}

#[test]
fn two_hundred_jobs_of_mixed_sizes_never_share_a_card_and_all_finish() {
    let mut sandbox = with_cards(4);
    let script = include_str!("../scripts/claims/two_hundred_jobs_of_mixed_sizes_never.sh");
    assert_eq!(sandbox.unset("FAKE_LOG").shell(script).lines(), ["200"]);
}

#[test]
fn a_waiting_job_lets_go_of_nvidias_driver_and_warms_it_again() {
    let sandbox = Sandbox::new();
    let mut nvidia = of(&[platform("NVIDIA CUDA", &own_cards(1))]);
    nvidia["faults"] = json!(["load stall 0"]);
    sandbox.add_fake("libnvidia-opencl", &nvidia);
    let script = include_str!("../scripts/claims/a_waiting_job_lets_go_of_nvidias.sh");
    assert_eq!(sandbox.shell(&[HOLD, script].concat()).lines(), ["NVIDIA CUDA: [G0]"]);
    sandbox.assert_no_process_left();
}

#[test]
fn only_run_can_claim() {
    let mut sandbox = with_cards(1);
    let advice = "opencl-target run TARGET";
    sandbox.tool(&["env", "type=cpu|index=free"]).exits(2).complains(advice);
    let ran = sandbox.probe(&["str index=free", "find index=free", "all index=free"]);
    assert_eq!(
        ran.complains(advice).lines(),
        ["none", "CL_INVALID_VALUE none", "CL_INVALID_VALUE 0"]
    );
    sandbox.tool(&["run", "type=gpu,index=free,count=2", "--", "true"]).exits(1);
    sandbox.set("OPENCL_LAYERS", LIBRARY).set("OPENCL_TARGET_VISIBLE", "index=free");
    assert_eq!(sandbox.shell("$SHOW").complains(advice).lines(), ["platforms: error -1001"]);
}

#[test]
fn a_claim_ends_with_its_program_on_a_kernel_without_process_handles() {
    let script = r#"old_kernel='strace -f -qq -o calls -e inject=pidfd_open,close_range:error=ENOSYS'
        $old_kernel $TOOL run name=G0,index=free -- sh -c 'sleep 0.2; $TOOL list name=G0 | grep -c claimed'
        grep -c pidfd_open.*INJECTED calls; timeout 10 $TOOL run name=G0,index=free -- $SHOW"#;
    assert_eq!(with_cards(1).shell(script).lines(), ["1", "1", "Cards: [G0]"]);
}

#[test]
fn slices_of_one_card_are_claimed_apart() {
    let mut slices = own_cards(2);
    slices[1]["pci"] = slices[0]["pci"].clone();
    let sandbox = Sandbox::new();
    // Each job can see only its own slice, as under a scheduler.
    for (slice, name) in slices.iter_mut().zip(["first", "second"]) {
        slice["name"] = json!("A100 MIG 1g.5gb");
        sandbox.add_fake(name, &of(&[platform(name, std::slice::from_ref(slice))]));
    }
    let script = "OCL_ICD_VENDORS=vendors/first.icd hold a index=free
        OCL_ICD_VENDORS=vendors/second.icd timeout 10 $TOOL run index=free -- $SHOW";
    let ran = sandbox.shell(&[HOLD, script].concat());
    assert_eq!(ran.lines(), ["first: [A100 MIG 1g.5gb]", "second: [A100 MIG 1g.5gb]"]);
}

#[test]
fn a_job_may_share_out_the_cards_that_it_has_claimed() {
    let script = include_str!("../scripts/claims/a_job_may_share_out_the_cards.sh");
    let ran = with_cards(3).shell(&[HOLD, script].concat());
    assert_eq!(ran.lines(), ["Cards: [G0]", "Cards: [G1]", "Cards: [G1]", "Cards: [G2]"]);
}

#[test]
fn a_card_with_no_uuid_or_address_is_claimed_once_whatever_else_a_job_sees() {
    let cards = [("RX 560", 16), ("RX 580", 36)]
        .map(|(name, units)| device(name, "gpu", json!({"units": units})));
    let mut sandbox = Sandbox::playing(&of(&[platform("Clover", &cards)]));
    std::fs::write(sandbox.path("fewer"), fake::encode(&of(&[platform("Clover", &cards[1..])])))
        .unwrap();
    let script =
        "hold a name=580,index=free; try index=free; cp fewer fake.so.machine; try index=free";
    assert_eq!(
        play(&mut sandbox, script).lines(),
        ["Clover: [RX 580]", "Clover: [RX 560]", "busy"]
    );
}

#[test]
fn a_job_that_names_no_slice_keeps_off_every_named_slice_of_its_card() {
    let mut slice = own_cards(1);
    slice[0]["name"] = json!("A100 MIG 1g.5gb");
    let script = "named() { CUDA_VISIBLE_DEVICES=MIG-$1 \"${@:2}\" index=free; }
        named 1111 hold a; named 2222 try; try index=free; kill $!; wait
        until_true '! $TOOL list | grep -q claimed'
        hold b index=free; named 1111 try";
    let (ran, got) = (
        play(&mut Sandbox::playing(&of(&[platform("N", &slice)])), script),
        "N: [A100 MIG 1g.5gb]",
    );
    assert_eq!(ran.lines(), [got, got, "busy", got, "busy"]);
}
