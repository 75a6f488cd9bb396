//! How long a claim lasts, and who can see it.

use serde_json::json;

use crate::support::jobs::{HOLD, play, with_cards};
use crate::support::toolchain::program;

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
fn without_proc_two_jobs_still_never_share_a_card() {
    let mut sandbox = with_cards(0);
    let mut nvidia = crate::support::fake::many_gpus(1);
    nvidia["faults"] = json!(["load stall 0"]);
    sandbox.add_fake("libnvidia-opencl", &nvidia);
    let script =
        r#"exec unshare --mount bash -c "mount -t tmpfs none /proc; $(declare -f); $SCRIPT""#;
    let inside = include_str!("../scripts/claim_life/without_proc.sh");
    let ran = play(sandbox.set("SCRIPT", inside), script);
    assert_eq!(ran.lines()[1..], ["is claimed by a job of root, pid PID", "busy", "ran"]);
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

#[test]
fn work_that_a_script_sends_to_the_background_keeps_its_card() {
    let script = include_str!("../scripts/claim_life/work_in_the_background.sh");
    let ran = play(&mut with_cards(4), script);
    let workers = [0, 0, 1, 1, 2, 2].map(|card| format!("Cards: [G{card}]"));
    assert_eq!(ran.lines()[0], "busy");
    assert_eq!(ran.lines()[1..], workers);
}

#[test]
fn orphans_of_one_job_hold_its_card_together_until_the_last_ends() {
    let script = include_str!("../scripts/claim_life/orphans_of_one_job.sh");
    let expected = ["G0", "busy", "G0", "busy", "G0", "busy", "Cards: [G0]"];
    assert_eq!(play(&mut with_cards(1), script).lines(), expected);
}

#[test]
fn once_a_jobs_program_is_dead_list_names_a_process_that_is_alive() {
    let script = include_str!("../scripts/claim_life/a_holder_that_is_alive.sh");
    let mut sandbox = with_cards(1);
    sandbox.set("OCCUPY", program("tests/c/occupy.c")).unset("FAKE_LOG");
    let ran = sandbox.shell_as_root(&[HOLD, script].concat());
    assert_eq!(
        ran.lines(),
        ["pid BUSY: occupy 99000", "pid IDLE: sleep 100", "pid IDLE: sleep 100"]
    );
}

#[test]
fn inside_an_ended_job_index_free_has_the_cards_from_before_that_job() {
    let script = include_str!("../scripts/claim_life/inside_an_ended_job.sh");
    let expected = ["Cards: [G0]", "Cards: [G1] [G2]", "Cards: [G2]", "Cards: [G1]"];
    assert_eq!(play(&mut with_cards(3), script).lines(), expected);
}

#[test]
fn a_keeper_that_has_run_out_of_descriptors_does_not_spin_and_lets_go_in_time() {
    let script = include_str!("../scripts/claim_life/a_keeper_without_descriptors.sh");
    assert_eq!(play(&mut with_cards(1), script).lines(), ["calm", "Cards: [G0]"]);
}
