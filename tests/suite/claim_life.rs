//! How long a claim lasts, and who can see it.

use serde_json::json;

use crate::claims::{HOLD, with_cards};
use crate::support::sandbox::{Ran, Sandbox};
use crate::support::toolchain::program;

/// Runs a script with the helpers of [`HOLD`], in which `$OCCUPY` is `tests/c/occupy.c`.
pub fn play(sandbox: &mut Sandbox, script: &str) -> Ran {
    sandbox.set("OCCUPY", program("tests/c/occupy.c")).unset("FAKE_LOG");
    sandbox.shell_in_own_network(&[HOLD, script].concat())
}

#[test]
fn a_child_that_has_the_device_open_keeps_the_claim_of_a_killed_script() {
    let script = r#"$TOOL run type=gpu,index=free -- sh -c '$OCCUPY 99000 >child & echo $! >pid; wait' &
        until_true '[ -s child ] && [ -s pid ]'; kill -KILL $!; wait; sleep 0.1
        try type=gpu,index=free
        queue next type=gpu,index=free; kill $(cat pid); until_true '[ -e next ]'; cat next"#;
    assert_eq!(play(&mut with_cards(1), script).lines(), ["busy", "Cards: [G0]"]);
}

#[test]
fn a_process_that_outlives_its_job_claims_as_an_outsider() {
    let script = r#"$TOOL run type=gpu,index=free -- env -0 >left-over
        later() { (while IFS= read -rd '' pair; do export "$pair"; done <left-over; exec "$@"); }
        until_true '! $TOOL list | grep -q claimed'
        hold other type=gpu,index=free >/dev/null
        later $OCCUPY 0; later $TOOL run --wait 0 index=free -- true 2>/dev/null; echo $?
        kill $!; until_true '! $TOOL list | grep -q claimed'
        for way in '' "$TOOL run index=free --"; do
            later $way sh -c 'echo $$ >pid; exec $OCCUPY 99000' >seen &
            until_true '[ -s seen ]'; cat seen; try name=G0,index=free
            kill $(cat pid); wait; rm seen; until_true '! $TOOL list | grep -q claimed'
        done"#;
    let ran = play(&mut with_cards(1), script);
    ran.complains("has ended, and another has claimed its device");
    assert_eq!(ran.lines(), ["no device", "4", "G0", "busy", "G0", "busy"]);
}

#[test]
fn a_job_holds_its_claim_or_does_not_start_whatever_its_descriptors() {
    let script = r#"for limit in $(seq 8 34); do
            (ulimit -n $limit; exec $TOOL run type=gpu,index=free,count=4 -- /bin/sleep 100) 2>/dev/null &
            until_true "! kill -0 $! 2>/dev/null || grep -qs ^sleep /proc/$!/comm"
            if kill -0 $! 2>/dev/null; then $TOOL list | grep -c claimed; kill $!; wait; else wait $!; echo status $?; fi
            until_true '! $TOOL list | grep -q claimed'
        done | uniq"#;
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
    let inside = r#"hold a name=2080,index=free; first=$!
        queue b name=2080,index=free; second=$!; queue c name=2080,index=free; third=$!
        $TOOL list | grep -e claimed -e waiting | sed "s/$first/PID/; s/^[0-9]*:[0-9]* //"
        kill $first; until_true '[ -e b ]'; ls c 2>/dev/null; kill $second $third; wait
        $TOOL run name=2080 -- true 7>&1 | cat; timeout 5 $TOOL run name=2080,index=free -- echo ran"#;
    let ran = play(sandbox.set("SCRIPT", inside), script);
    let listed = ["is claimed by a job of root, pid PID", "2 jobs are waiting"];
    assert_eq!(ran.lines()[1..], [listed[0], listed[1], "ran"]);
}

#[test]
fn a_holder_is_named_as_far_as_it_can_be_seen() {
    let script = r#"hold a name=G0,index=free >/dev/null; until_true "grep -q ^sleep /proc/$!/comm"; echo $!
        for viewer in '' 'unshare --pid --fork --mount-proc'; do
            $viewer $TOOL list --json name=G0 | tr -d ' \n' | grep -o '"claimed_by":{[^}]*}'
        done"#;
    let ran = play(&mut with_cards(1), script);
    let holder =
        |pid, command| format!(r#""claimed_by":{{"user":"root","pid":{pid},"command":{command}}}"#);
    assert_eq!(ran.lines()[1..], [holder(ran.lines()[0], "\"sleep100\""), holder("null", "null")]);
}

#[test]
fn a_containers_first_process_claims_can_be_cancelled_and_has_no_child() {
    let script = r#"set -m; contained='unshare --pid --fork --mount-proc --kill-child'
        timeout 20 $contained $TOOL run name=G0,index=free -- strace -o /dev/null true; echo $?
        $contained $TOOL run name=G0,index=free -- sh -c '$SHOW; touch held; exec sleep 100' &
        holder=$!; until_true '[ -e held ]'; try name=G0,index=free
        for signal in TERM INT; do
            $contained $TOOL run name=G0,index=free -- echo ran 2>$signal &
            until_true "grep -qs waiting $signal"; pkill -$signal -P $!; wait $!; echo $?
        done
        kill -KILL $holder; timeout 10 $TOOL run name=G0,index=free -- $SHOW"#;
    let expected = ["0", "Cards: [G0]", "busy", "143", "130", "Cards: [G0]"];
    assert_eq!(play(&mut with_cards(1), script).lines(), expected);
}
