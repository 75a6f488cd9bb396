//! Odd drivers and hard use.

use serde_json::json;

use crate::support::checks::under_valgrind;
use crate::support::fake::{device, of, platform};
use crate::support::sandbox::{Sandbox, probe_arguments};
use crate::support::toolchain::LIBRARY;

#[test]
fn odd_strings_and_changing_counts_cause_no_bad_read() {
    let with_strings = |bytes: &[u8]| {
        let strings =
            ["102b", "102c", "102d", "102f", "1030"].map(|name| (name.to_owned(), json!(bytes)));
        device("", "gpu", json!({"raw": serde_json::Map::from_iter(strings)}))
    };
    let huge = "1".repeat(1 << 20) + " end";
    let miscounting = |fault: &str| {
        let last = device(
            "Last",
            "cpu",
            json!({"version": format!("OpenCL 3.0 {fault}"), "faults": [format!("clGetDeviceInfo {fault} 0")]}),
        );
        let mut platform = platform(fault, &[device("First", "cpu", json!({})), last]);
        platform["faults"] = json!([format!("clGetDeviceIDs {fault} 0")]);
        platform
    };
    let odd = [
        with_strings(b""),
        with_strings(b"unterminated"),
        with_strings(b"bad \xff\xfe bytes\0"),
        with_strings(b"cut\0hidden\0"),
        device(&huge, "gpu", json!({"version": huge})),
    ];
    let sandbox = Sandbox::playing(&of(&[
        platform("Odd", &odd),
        miscounting("undercount"),
        miscounting("overcount"),
    ]));
    let cases = [
        ("str unterminated", "0:1"),
        ("str  bytes", "0:2"),
        ("str hidden", "none"),
        ("str 1 end", "0:4"),
        ("str undercount", "1:1"),
        ("str overcount", "2:1"),
        ("find name=bytes", "0:2"),
        ("find name=1111", "CL_DEVICE_NOT_FOUND none"),
        ("all type=cpu", "2 2:0 2:1"),
        ("all platform=undercount", "2 1:0 1:1"),
        ("find name=end", "0:4"),
    ];
    let steps = [&cases.map(|case| case.0)[..], &["describe 4", "str absent", "error"]].concat();
    let ran = under_valgrind(&sandbox, "tests/c/probe.c", &probe_arguments(&steps));
    assert_eq!(ran.quietly()[..cases.len()], cases.map(|case| case.1));
    assert!(ran.out.len() < 4096);
    // A pipe gets whole names, but only up to a length that no real one reaches.
    assert!(sandbox.tool(&["list"]).lines().iter().all(|line| line.chars().count() <= 700));
}

#[test]
fn null_and_short_outputs_are_respected() {
    let ran = under_valgrind(&Sandbox::named("nvidia-10x-rtx2080ti"), "tests/c/arguments.c", &[]);
    assert_eq!(ran.quietly(), ["ok"]);
}

#[test]
fn a_hundred_thousand_calls_cause_no_error_and_no_growth() {
    let mut sandbox = Sandbox::named("h100-behind-pocl");
    // malloc counts the freed blocks in its per-thread cache as in use.
    sandbox.set("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
    assert_eq!(sandbox.run_c("tests/c/stress.c", &["repeat", "100000"]).quietly(), ["ok"]);
    assert_eq!(
        under_valgrind(&sandbox, "tests/c/stress.c", &["repeat", "100000"]).quietly(),
        ["ok"]
    );
}

#[test]
fn threads_race_the_first_call_with_pocl_alone() {
    let sandbox = Sandbox::real(&["pocl"]);
    for threads in ["16"; 10].into_iter().chain(["64"; 3]) {
        assert_eq!(sandbox.run_c("tests/c/stress.c", &["threads", threads]).quietly(), ["ok"]);
    }
}

#[test]
fn threads_leave_no_last_error_behind() {
    let ran = under_valgrind(&Sandbox::named("oclgrind"), "tests/c/stress.c", &["threads", "70"]);
    assert_eq!(ran.quietly(), ["ok"]);
}

#[test]
fn the_library_may_be_closed_while_its_threads_live() {
    assert_eq!(
        under_valgrind(&Sandbox::named("oclgrind"), "tests/c/reload.c", &[LIBRARY]).quietly(),
        ["ok"]
    );
    assert_eq!(Sandbox::real(&["pocl"]).run_c("tests/c/reload.c", &[LIBRARY]).quietly(), ["ok"]);
}

#[test]
fn it_works_from_atexit() {
    let ran = under_valgrind(&Sandbox::named("oclgrind"), "tests/c/stress.c", &["atexit", "0"]);
    assert_eq!(ran.quietly(), ["ok", "at exit"]);
}

#[test]
fn a_100_mb_target_needs_neither_a_copy_nor_long() {
    let ran = Sandbox::named("nvidia-10x-rtx2080ti").run_c("tests/c/stress.c", &["huge", "100"]);
    assert_eq!(ran.quietly(), ["ok"]);
}

#[test]
fn closed_streams_change_no_result() {
    let mut sandbox = Sandbox::named("failing-driver-first");
    sandbox.unset("FAKE_LOG");
    let script = include_str!("../scripts/robustness/closed_streams_change_no_result.sh");
    assert_eq!(sandbox.shell(script).lines(), ["1:0", "none", "1:0", "134", "0", "1:0"]);
}

#[test]
fn a_child_that_is_forked_while_another_thread_selects_gets_its_device() {
    let mut machine = crate::support::fake::machine("h100-behind-pocl");
    // A failed driver is asked at each call, so the other thread is nearly always in our lock.
    machine["platforms"][0]["faults"] = json!(["clGetDeviceIDs spin 1", "clGetDeviceIDs fail -5"]);
    let mut sandbox = Sandbox::playing(&machine);
    let ran = sandbox.unset("FAKE_LOG").run_c("tests/c/stress.c", &["fork", "60"]);
    assert_eq!(ran.lines(), ["ok"]);
}
