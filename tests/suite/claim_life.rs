//! How long a claim lasts, and who can see it.

use serde_json::json;

use crate::support::jobs::{play, with_cards};

#[test]
fn a_child_that_has_the_device_open_keeps_the_claim_of_a_killed_script() {
    let script = include_str!("../scripts/claim_life/a_child_that_has_the_device_open.sh");
    assert_eq!(play(&mut with_cards(1), script).lines(), ["busy", "Cards: [G0]"]);
}

#[test]
fn a_process_that_outlives_its_job_claims_as_an_outsider() {
    let script = include_str!("../scripts/claim_life/a_process_that_outlives_its_job_claims.sh");
    let ran = play(&mut with_cards(1), script);
    ran.complains("has ended, and another has claimed its device");
    assert_eq!(ran.lines(), ["no device", "4", "G0", "busy", "G0", "busy"]);
}

#[test]
fn a_job_holds_its_claim_or_does_not_start_whatever_its_descriptors() {
    let script = include_str!("../scripts/claim_life/a_job_holds_its_claim_or_does.sh");
    assert_eq!(play(&mut with_cards(4), script).lines(), ["status 3", "4"]);
}

#[test]
fn nothing_needs_proc_but_a_holders_command() {
    let mut sandbox = with_cards(0);
    let mut nvidia = crate::support::fake::many_gpus(1);
    nvidia["faults"] = json!(["load stall 0"]);
    sandbox.add_fake("libnvidia-opencl", &nvidia);
    let script =
        r#"exec unshare --mount bash -c "mount -t tmpfs none /proc; $(declare -f); $SCRIPT""#;
    let inside = include_str!("../scripts/claim_life/nothing_needs_proc_but_a_holders_command.sh");
    let ran = play(sandbox.set("SCRIPT", inside), script);
    let listed = ["is claimed by a job of root, pid PID", "2 jobs are waiting"];
    assert_eq!(ran.lines()[1..], [listed[0], listed[1], "ran"]);
}

#[test]
fn a_holder_is_named_as_far_as_it_can_be_seen() {
    let script = include_str!("../scripts/claim_life/a_holder_is_named_as_far.sh");
    let ran = play(&mut with_cards(1), script);
    let holder =
        |pid, command| format!(r#""claimed_by":{{"user":"root","pid":{pid},"command":{command}}}"#);
    assert_eq!(ran.lines()[1..], [holder(ran.lines()[0], "\"sleep100\""), holder("null", "null")]);
}

#[test]
fn a_containers_first_process_claims_can_be_cancelled_and_has_no_child() {
    let script = include_str!("../scripts/claim_life/a_containers_first_process_claims_can_be.sh");
    let expected = ["0", "Cards: [G0]", "busy", "143", "130", "Cards: [G0]"];
    assert_eq!(play(&mut with_cards(1), script).lines(), expected);
}
