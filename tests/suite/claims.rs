//! `index=free`.

use serde_json::{Value, json};

use crate::support::fake::{device, of, platform};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::LIBRARY;

/// Claims hold across the machine, so each test's cards have an identity of their own.
pub fn own_cards(count: usize) -> Vec<Value> {
    let domain = fastrand::u32(0x1_0000..);
    let card = |number| {
        let identity = json!({
            "extensions": "cl_khr_device_uuid cl_khr_pci_bus_info", "vendor_id": 0x10de,
            "uuid": format!("{domain:08x}{number:024x}"), "pci": format!("{domain:x}:{number:x}:0.0"),
        });
        device(&format!("G{number}"), "gpu", identity)
    };
    (0..count).map(card).collect()
}

pub fn with_cards(count: usize) -> Sandbox {
    let sandbox = Sandbox::three_drivers();
    sandbox.add_fake("cards", &of(&[platform("Cards", &own_cards(count))]));
    sandbox
}

/// `hold NAME TARGET` starts a job that writes what it sees to NAME, and runs until it is killed.
/// `try TARGET` prints what a job gets at once, or else "busy".
pub const HOLD: &str = r#"trap 'kill -KILL $(jobs -p) 2>/dev/null' EXIT
    start() { $TOOL run "$2" -- sh -c "\$SHOW >$1.new; mv $1.new $1; exec sleep 100" >/dev/null 2>$1.err & }
    hold() { start "$@"; until_true "[ -e $1 ]"; cat $1; }
    queue() { start "$@"; until_true "grep -qs waiting $1.err"; }
    try() { $TOOL run --wait 0 "$1" -- $SHOW 2>/dev/null || { [ $? = 4 ] && echo busy; }; }
    "#;

#[test]
fn each_job_gets_the_best_free_card_and_a_late_one_waits_for_a_kill() {
    let script = r#"hold a type=gpu,index=free; first=$!
        $TOOL list | grep claimed
        $TOOL which type=gpu,index=free | head -n 1 | cut -c 1-6
        hold b 'name=G,index=free'
        queue c 'type=gpu,index=free | type=cpu'; sleep 0.2; ls c 2>/dev/null
        pgrep -P $! ; grep -c cards.so /proc/$!/maps
        kill -KILL $first; until_true '[ -e c ]'; cat c c.err"#;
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
    // The program closes every descriptor, signals its whole group, and leaves a child behind.
    let script = r#"cat >program <<'END'
import os, signal, subprocess, time
os.closerange(3, 4096)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.killpg(0, signal.SIGTERM)
subprocess.Popen(["sleep", "3"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
os.system("$TOOL list --json name=G0 | grep 'claimed.:'")
END
        setsid -w $TOOL run name=G0,index=free -- python3 program
        timeout 2 $TOOL run name=G0,index=free -- $SHOW
        $TOOL run name=G0,index=free -- ./no-such-program
        timeout 2 $TOOL run name=G0,index=free -- $SHOW"#;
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
    let script = r#"cp $TOOL $SHOW ${TOOL%/*}/*proxy.so .; SHOW=./${SHOW##*/}
        as() { TOOL="setpriv --reuid=$1 --regid=$1 --clear-groups ./opencl-target"; }
        mkdir -m 777 out; cd out; ln -s ../opencl-target ../$SHOW .
        as 65534; hold a type=gpu,index=free; first=$!
        as 65533; hold b type=gpu,index=free; queue c type=gpu,index=free
        kill -KILL $first; until_true '[ -e c ]'; cat c
        strace -f -qq -o calls -e trace=%file $TOOL run type=cpu,index=free -- true
        grep -cE 'O_CREAT|O_WRONLY|O_RDWR|unlink|rename|mkdir' calls; true"#;
    let ran = sandbox.unset("FAKE_LOG").shell_as_root(&[HOLD, script].concat());
    assert_eq!(ran.lines(), ["Cards: [G0]", "Cards: [G1]", "Cards: [G0]", "0"]);
}

#[test]
fn a_big_job_is_not_overtaken_unless_it_is_stopped_or_interrupted() {
    let script = r#"set -m; hold a type=gpu,index=free; first=$!
        queue big type=gpu,index=free,count=3; big=$!
        queue small type=gpu,index=free; small=$!
        kill -STOP $big; until_true '[ -e small ]'; cat small; kill -CONT $big
        queue interrupted type=gpu,index=free,count=2; interrupted=$!
        queue last type=gpu,index=free
        kill -INT $interrupted; wait $interrupted; echo $?
        kill $first $small; until_true '[ -e big ]'; cat big; ls last 2>/dev/null
        kill $big; until_true '[ -e last ]'; cat last"#;
    let expected = ["Cards: [G0]", "Cards: [G1]", "130", "Cards: [G0] [G1] [G2]", "Cards: [G0]"];
    assert_eq!(with_cards(3).shell(&[HOLD, script].concat()).lines(), expected);
}

#[test]
fn two_hundred_jobs_of_mixed_sizes_never_share_a_card_and_all_finish() {
    let mut sandbox = with_cards(4);
    let script = r#"cat >job <<'END'
            cards=$($SHOW | grep -o 'G[0-9]')
            [ $(echo $cards | wc -w) = $1 ] && mkdir $cards && sleep 0.01 && rmdir $cards && echo done
END
        for job in $(seq 200); do echo $((job % 5 ? 1 : 3)); done |
            xargs -P 16 -I N $TOOL run type=gpu,index=free,count=N -- sh job N | grep -c done"#;
    assert_eq!(sandbox.unset("FAKE_LOG").shell(script).lines(), ["200"]);
}

#[test]
fn a_waiting_job_lets_go_of_nvidias_driver_and_warms_it_again() {
    let sandbox = Sandbox::new();
    let mut nvidia = of(&[platform("NVIDIA CUDA", &own_cards(1))]);
    nvidia["faults"] = json!(["load stall 0"]);
    sandbox.add_fake("libnvidia-opencl", &nvidia);
    let script = r#"holders() { grep -ls $PWD/libnvidia /proc/[0-9]*/maps | wc -l; }
        hold a index=free >/dev/null; first=$!
        queue b index=free; until_true '[ $(holders) = 1 ]'
        old=$(grep -ls $PWD/libnvidia /proc/[0-9]*/maps)
        kill $first; until_true "[ -e b ] && ! grep -qs libnvidia $old && [ \$(holders) = 1 ]"; cat b"#;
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
    let script = r#"hold a type=gpu,index=free
        $TOOL run type=gpu,index=free,count=2 -- $TOOL run --all type=gpu -- \
            timeout 10 $TOOL run index=free -- $TOOL run index=free -- $SHOW
        $TOOL run type=gpu,index=free,count=2 -- bash -c "$(declare -f start hold until_true)
            hold b index=free; timeout 10 $TOOL run index=free -- $SHOW; kill %1""#;
    let ran = with_cards(3).shell(&[HOLD, script].concat());
    assert_eq!(ran.lines(), ["Cards: [G0]", "Cards: [G1]", "Cards: [G1]", "Cards: [G2]"]);
}
