//! Waiting for a free card.

use fastrand::Rng;
use serde_json::json;

use crate::support::fake::{self, device, of, platform};
use crate::support::jobs::{own_cards, play, with_cards};
use crate::support::sandbox::Sandbox;

#[test]
fn jobs_are_served_in_their_order_whatever_their_targets() {
    let script = include_str!("../scripts/queue/jobs_are_served_in_their_order_whatever.sh");
    let order = Vec::from_iter((1..=40).map(|job| job.to_string())).join(" ");
    let expected = ["40 jobs are waiting", "  \"waiting\": 40,", &order];
    assert_eq!(play(&mut with_cards(3), script).lines(), expected);
}

#[test]
fn waiters_that_do_not_answer_are_passed_over_and_keep_their_place() {
    // They are in namespaces of their own, so their state cannot be looked up.
    let script = include_str!("../scripts/queue/waiters_that_do_not_answer_are_passed.sh");
    assert_eq!(play(&mut with_cards(1), script).lines(), ["Cards: [G0]", "1 last"]);
}

#[test]
fn order_holds_between_containers_with_clocks_of_their_own() {
    let script = include_str!("../scripts/queue/containers_with_clocks_of_their_own.sh");
    assert_eq!(play(&mut with_cards(1), script).lines(), ["1 2 3 4 5"]);
}

#[test]
fn list_names_the_waiters_and_a_waiter_says_what_holds_it_up() {
    let mut sandbox = with_cards(2);
    let ran = play(&mut sandbox, include_str!("../scripts/queue/the_line_can_be_seen.sh"));
    let expected = [
        "opencl-target: waiting for a free device",
        "  G0 is claimed by a job of root, PID: sleep 100",
        "  G1 is free, but kept for an older job that has waited TIME for 2 devices, a job of root, BIG",
        "2 jobs are waiting",
        "   1. TIME for 2 devices, a job of root, BIG",
        "   2. TIME for 1 device, a job of root, SMALL",
        "1",
    ];
    assert_eq!(ran.lines()[..7], expected);
    let list = std::fs::read(sandbox.path("list.json")).unwrap();
    let waiters = &serde_json::from_slice::<serde_json::Value>(&list).unwrap()["waiters"];
    let (big, small) = (&waiters[0], &waiters[1]);
    assert_eq!(
        [&big["user"], &big["count"], &small["count"]],
        [&json!("root"), &json!(2), &json!(1)]
    );
    assert_eq!(big["pid"].to_string(), ran.lines()[7]);
    assert!(
        big["command"].as_str().unwrap().contains("count=2") && big["seconds"].as_u64() >= Some(1)
    );
}

#[test]
fn after_a_wait_the_whole_target_is_checked_again() {
    let machine = |name: &str, gibibytes: u64| {
        let mut card = device(name, "gpu", json!({"global_mem_bytes": gibibytes << 30}));
        (card["extensions"], card["uuid"]) =
            (json!("cl_khr_device_uuid"), json!(format!("{:032x}", u128::MAX / 7)));
        of(&[platform("Cards", &[card])])
    };
    let mut sandbox = Sandbox::playing(&machine("A100", 40));
    std::fs::write(sandbox.path("sliced"), fake::encode(&machine("A100 MIG 1g.5gb", 5))).unwrap();
    let script = include_str!("../scripts/queue/the_whole_target_is_checked_again.sh");
    assert_eq!(play(&mut sandbox, script).lines(), ["127", "1", "1", "Cards: [A100 MIG 1g.5gb]"]);
}

#[test]
fn waiters_go_on_without_a_card_that_has_gone_and_fail_with_the_last() {
    let cards = own_cards(2);
    let mut sandbox = Sandbox::playing(&of(&[platform("Cards", &cards)]));
    for (name, left) in [("one", &cards[1..]), ("none", &[])] {
        std::fs::write(sandbox.path(name), fake::encode(&of(&[platform("Cards", left)]))).unwrap();
    }
    let script = include_str!("../scripts/queue/waiters_go_on_without_a_card.sh");
    assert_eq!(play(&mut sandbox, script).lines(), ["0", " 12 Cards: [G1]", "1", "1"]);
}

#[test]
fn a_claimed_card_that_says_it_is_unavailable_is_waited_for() {
    let machine = |is_available: bool| {
        let board = device("FPGA", "accelerator", json!({"available": is_available}));
        of(&[platform("Board", &[board])])
    };
    let mut sandbox = Sandbox::three_drivers();
    std::fs::write(sandbox.path("busy"), fake::encode(&machine(false))).unwrap();
    let script = include_str!("../scripts/queue/a_claimed_card_that_says.sh");
    assert_eq!(
        play(&mut sandbox, script).lines(),
        ["Board: [FPGA]", "1", "Board: [FPGA]", "Host: [CPU]"]
    );
}

#[test]
fn wait_gives_up_with_nothing_started() {
    let script = include_str!("../scripts/queue/wait_gives_up_with_nothing_started.sh");
    let ran = play(&mut with_cards(1), script);
    ran.complains("no device was free within --wait\n  G0 is claimed by")
        .complains("number of seconds");
    assert_eq!(ran.lines(), ["4", "4", "2", "2", "0", "ran"]);
}

#[test]
fn a_bad_or_silent_socket_neither_hangs_nor_crashes_list_or_a_job() {
    let squatter = r#"import os, socket, threading, time
def listen(name):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(b"\0opencl-target/" + name)
    listener.listen(0)
    return listener
def babble(listener):
    while True:
        try: socket.send_fds(listener.accept()[0], [os.urandom(99999)], [0, 1, 2] * (time.time_ns() % 3))
        except OSError: pass
card = open("chosen").read().split("/")[-1].split(".")[0].strip()
kept = [listen(name) for name in [b"card/0/" + card.encode(), b"line/0/1/1", b"line/0/\xff\n/", b"line/0/ffffffffffffffff/1", b"line/0/2/2"]]
threading.Thread(target=babble, args=[kept[-1]]).start()
open("ready", "w")"#;
    let script = r#"$TOOL run name=G0 -- printenv OPENCL_TARGET_CHOSEN >chosen
        python3 -c "$SQUATTER" >/dev/null 2>&1 & until_true '[ -e ready ]'
        for _ in $(seq 6); do timeout 10 $TOOL list | grep -c claimed; try type=gpu,index=free; sleep 0.1; done | sort -u"#;
    assert_eq!(play(with_cards(2).set("SQUATTER", squatter), script).lines(), ["1", "Cards: [G1]"]);
}

#[test]
fn jobs_that_are_killed_stopped_and_nested_at_random_never_share_a_card() {
    for seed in 0..3 {
        let mut rng = Rng::with_seed(seed);
        let mut script =
            String::from("run() { exec $TOOL run type=gpu,index=free,count=$1 -- \"${@:2}\"; }\n");
        let (jobs, mut killed) = (50, Vec::new());
        for job in 0..jobs {
            let occupy = format!("$OCCUPY {}", rng.u32(40..90));
            let share_out = format!("$TOOL run index=free -- {occupy}");
            let (count, work) = match rng.u8(..5) {
                0 => (2, format!("{share_out} & {share_out} & {share_out} && wait")),
                1 => (rng.u8(2..4), occupy),
                _ => (1, occupy),
            };
            script += &format!(
                "run {count} sh -c '{work} && touch done{job}' >/dev/null 2>&1 & job[{job}]=$!\n"
            );
            let victim = rng.usize(..=job);
            let signal = |name| format!("kill -{name} ${{job[{victim}]}} 2>/dev/null");
            match rng.u8(..8) {
                0 | 1 => {
                    script += &(signal("KILL") + "\n");
                    killed.push(victim);
                }
                2 => {
                    script += &format!(
                        "({}; sleep 0.{}; {}) &\n",
                        signal("STOP"),
                        rng.u8(1..10),
                        signal("CONT")
                    )
                }
                _ => script += "sleep 0.02\n",
            }
        }
        let mut sandbox = with_cards(4);
        play(
            &mut sandbox,
            &(script + "wait; until_true '! $TOOL list | grep -q -e claimed -e waiting'"),
        )
        .exits(0);
        assert!(!sandbox.path("shared").exists() && sandbox.path("G3").exists(), "seed {seed}");
        let has_run = |job: &usize| sandbox.path(&format!("done{job}")).exists();
        let lost = Vec::from_iter((0..jobs).filter(|job| !killed.contains(job) && !has_run(job)));
        assert_eq!(lost, [0; 0], "seed {seed}");
    }
}

#[test]
fn order_and_holders_survive_a_proc_that_hides_processes() {
    let inside = include_str!("../scripts/queue/a_proc_that_hides_processes.sh");
    let script = r#"exec unshare --mount --pid --fork bash -c \
        "mount -t proc -o hidepid=2 proc /proc; $(declare -f); $INSIDE""#;
    let expected = ["is claimed by a job of 65531, pid PID", "3 jobs are waiting", "b"];
    assert_eq!(play(with_cards(1).set("INSIDE", inside), script).lines(), expected);
}

#[test]
fn a_stream_of_new_jobs_does_not_keep_a_stopped_one_from_being_passed_over() {
    let script = include_str!("../scripts/queue/a_stream_of_new_jobs_does_not.sh");
    assert_eq!(play(&mut with_cards(1), script).lines(), ["Cards: [G0]"]);
}
