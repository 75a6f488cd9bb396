//! Drivers that misbehave, and devices that go.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::machine::{Machine, faulty};
use crate::support::fake;

#[test]
fn a_driver_that_crashes_exits_or_hangs_is_named_and_the_launch_goes_on() {
    let mut machine = Machine::three_drivers();
    machine.set("OPENCL_TARGET_TIMEOUT", "5");
    for (fault, report) in [
        ("crash 0", "the driver crashed (exit code: 0xc0000005)"),
        ("exit 7", "the driver ended the process (exit code: 7)"),
        ("stall 600000", "the driver hung (no answer in 5 s)"),
    ] {
        machine.install("broken", &faulty(fault));
        let ran = machine.launch("name=B", &["linked.exe"]);
        assert_eq!(ran.complains("broken.dll").complains(report).lines(), ["devices: B/gpu"]);
        assert_eq!(machine.launch("name=Absent", &["linked.exe"]).exits(3).out, "");
    }
}

#[test]
fn what_a_driver_prints_spoils_no_answer() {
    let machine = Machine::three_drivers();
    machine.install("talker", &faulty("print 20000"));
    assert_eq!(machine.launch("name=B", &["linked.exe"]).quietly(), ["devices: B/gpu"]);
    let which = machine.tool(&["which", "platform=Faulty"]);
    assert!(!which.quietly().concat().contains("chatter"));
}

#[test]
fn a_missing_or_damaged_driver_is_named() {
    let machine = Machine::three_drivers();
    machine.register(&machine.path("uninstalled.dll"));
    assert_eq!(machine.launch("name=B", &["linked.exe"]).quietly(), ["devices: B/gpu"]);
    machine.tool(&["list"]).exits(0).prints("uninstalled.dll").prints("the file is missing");

    fs::write(machine.path("uninstalled.dll"), "half a download").unwrap();
    let ran = machine.launch("name=B", &["linked.exe"]);
    assert_eq!(
        ran.complains("uninstalled.dll").complains("cannot load").lines(),
        ["devices: B/gpu"]
    );
}

#[test]
fn a_chosen_device_or_driver_that_has_gone_leaves_no_device_and_a_reason() {
    let machine = Machine::three_drivers();
    fs::write(machine.path("fewer"), fake::encode(&fake::cards(&["A", "C"]))).unwrap();
    let script = "copy /y fewer gpus.dll.machine >nul & linked.exe";
    let ran = machine.launch("name=B", &["cmd", "/c", script]);
    assert_eq!(ran.complains("no longer there").lines(), ["devices:"]);

    let ran = machine.launch("name=C,type=gpu", &["cmd", "/c", "del gpus.dll & linked.exe"]);
    assert_eq!(ran.complains("hides every device").complains("gpus.dll").lines(), ["devices:"]);
}

#[test]
fn a_killed_command_leaves_no_hung_probe() {
    let machine = Machine::new();
    machine.install("broken", &faulty("stall 600000"));
    let mut command = machine.command("opencl-target");
    let mut list = command.arg("list").stdout(Stdio::null()).spawn().unwrap();
    let start = Instant::now();
    let processes = || machine.run("actor.exe", &["count", "opencl-target.exe"]).lines().concat();
    let wait_until = |condition: &dyn Fn() -> bool| {
        while !condition() {
            assert!(start.elapsed() < Duration::from_secs(25));
        }
    };
    wait_until(&|| {
        fs::read_to_string(machine.path("log")).is_ok_and(|log| log.contains("process "))
    });
    assert_eq!(processes(), "2");
    list.kill().unwrap();
    list.wait().unwrap();
    wait_until(&|| processes() == "0");
}
