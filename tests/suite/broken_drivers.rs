//! Drivers that crash, hang, print or are missing.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::launch::{cards, three_drivers};
use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::{Sandbox, tool};

fn with_faulty_driver(faults: &[&str]) -> Sandbox {
    let mut sandbox = three_drivers();
    let mut machine = of(&[platform("Faulty", &[device("Odd", "custom", json!({}))])]);
    let (early, late): (Vec<&str>, Vec<&str>) =
        faults.iter().partition(|fault| !fault.starts_with("clGet"));
    machine["faults"] = json!(early);
    machine["platforms"][0]["faults"] = json!(late);
    sandbox.add_fake("faulty", &machine);
    sandbox.set("OPENCL_TARGET_TIMEOUT", "2");
    sandbox
}

#[track_caller]
fn assert_survived(sandbox: &Sandbox, what: &str) {
    let listing = sandbox.tool(&["list", "--json"]).exits(0).json();
    assert_eq!(listing["devices"].as_array().unwrap().len(), 5);
    let problem = &listing["problems"][0];
    assert_eq!(
        (&problem["icd"], &problem["failed"]),
        (&json!(sandbox.path("vendors/faulty.icd")), &json!(true))
    );
    assert!(problem["message"].as_str().unwrap().contains(what), "{problem}");

    sandbox.tool(&["which", "type=custom"]).exits(3).complains("faulty.icd").complains(what);
    let script = r#"$TOOL run name=B -- $SHOW; eval "$($TOOL env type=cpu)"; $SHOW"#;
    assert_eq!(
        sandbox.shell(script).complains("faulty.icd").lines(),
        ["Cards: [B]", "Host: [CPU]"]
    );
}

/// Every process that a driver logged must be gone, or a zombie waiting for init.
#[track_caller]
fn assert_no_process_left(sandbox: &Sandbox) {
    let log = sandbox.take_log();
    let processes: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("process ")).collect();
    assert!(!processes.is_empty());
    let start = Instant::now();
    for process in processes {
        while fs::read_to_string(format!("/proc/{process}/stat"))
            .is_ok_and(|stat| !stat.contains(") Z "))
        {
            assert!(start.elapsed() < Duration::from_secs(10), "process {process} lives on");
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

#[test]
fn a_driver_that_crashes_or_fails_is_named_and_passed_over() {
    for (faults, what) in [
        (&["load crash 0"][..], "SIGSEGV"),
        (
            &["clGetDeviceIDs print 1", "clGetDeviceIDs crash 0"],
            "saying \"echo driver \\u{1b}[31mchatter\"",
        ),
        (&["clIcdGetPlatformIDsKHR exit 0"], "ended the process"),
        (&["clIcdGetPlatformIDsKHR fail -6"], "CL_OUT_OF_HOST_MEMORY"),
        (&["clGetDeviceIDs fail -5"], "CL_OUT_OF_RESOURCES"),
    ] {
        assert_survived(with_faulty_driver(faults).unset("OPENCL_TARGET_TIMEOUT"), what);
    }
}

#[test]
fn a_hung_driver_is_named_and_leaves_no_process() {
    let sandbox = with_faulty_driver(&["load fork 0", "load stall 60000"]);
    assert_survived(&sandbox, "hung (no answer in 2 s)");
    assert_no_process_left(&sandbox);
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_crash_is_noticed_though_a_helper_holds_the_pipes() {
    let mut sandbox = with_faulty_driver(&["load fork 0", "load crash 0"]);
    sandbox.unset("OPENCL_TARGET_TIMEOUT").tool(&["list"]).exits(0).prints("crashed");
    assert_no_process_left(&sandbox);
}

#[test]
fn a_killed_command_leaves_no_process() {
    let sandbox = with_faulty_driver(&["load fork 0", "load stall 60000"]);
    // On one processor, the driver often hangs before the probe's other thread has run.
    let script = r"cpu=$(taskset -pc $$ | grep -o '[0-9]*$'); touch log
        for round in $(seq 30); do
            before=$(grep -c process log)
            taskset -c $cpu $TOOL list &
            until [ $(grep -c process log) -ge $((before + 2)) ]; do sleep 0.01; done
            kill -KILL $!
        done";
    sandbox.shell(script).exits(0);
    assert_no_process_left(&sandbox);
}

#[test]
fn a_terminal_is_told_what_is_being_waited_for() {
    let line = format!("{} list", tool().display());
    let ran = with_faulty_driver(&["load stall 60000"]).run("script", &["-qc", &line, "/dev/null"]);
    assert!(
        ran.lines()[0].contains("waiting up to 2 s") && ran.lines()[0].contains("faulty.icd"),
        "{ran:?}"
    );
}

#[test]
fn a_useless_icd_file_is_named() {
    let sandbox = three_drivers();
    for (library, what) in [
        ("/no/such/driver.so", "No such file"),
        ("libm.so.6", "not an OpenCL driver"),
        ("", "names no library"),
    ] {
        sandbox.add_icd("faulty", library);
        assert_survived(&sandbox, what);
    }
}

#[test]
fn a_talkative_driver_spoils_no_output() {
    let sandbox = with_faulty_driver(&["load print 100000"]);
    assert_eq!(sandbox.tool(&["list", "--json"]).json()["devices"].as_array().unwrap().len(), 6);
    let script = r#"eval "$($TOOL env type=custom)"; $TOOL run type=custom -- echo ran"#;
    assert_eq!(sandbox.shell(script).quietly(), ["ran"]);
}

#[test]
fn drivers_that_are_slow_only_together_are_not_hung() {
    let mut sandbox = Sandbox::new();
    for name in ["A", "B", "C"] {
        let mut machine = cards(&[name]);
        machine["faults"] = json!(["load stall 1500"]);
        sandbox.add_fake(name, &machine);
    }
    let listing = sandbox.set("OPENCL_TARGET_TIMEOUT", "3").tool(&["list", "--json"]).json();
    assert_eq!(
        (listing["devices"].as_array().unwrap().len(), &listing["problems"]),
        (3, &json!([]))
    );
}

#[test]
fn a_driver_without_a_platform_is_no_failure() {
    let sandbox = three_drivers();
    // The second is NVIDIA's driver with no card.
    for machine in [of(&[]), json!({"faults": ["clIcdGetPlatformIDsKHR fail -1"]})] {
        sandbox.add_fake("idle", &machine);
        sandbox.tool(&["list"]).exits(0).prints("idle.icd: the driver offers no platform");
        sandbox.tool(&["which", "type=custom"]).exits(1);
    }
}

#[test]
fn drivers_are_known_though_starting_them_changes_the_environment() {
    let sandbox = with_faulty_driver(&["load spoil-env 0"]);
    sandbox.add_icd("gone", "/no/such/driver.so");
    sandbox.tool(&["list"]).exits(0).prints("gone.icd");
}

#[test]
fn a_driver_that_ocl_icd_is_not_told_of_is_not_started() {
    let mut sandbox = three_drivers();
    fs::remove_file(sandbox.path("vendors/host.icd")).unwrap();
    let listing = sandbox.set("OCL_ICD_FILENAMES", "./host.so").tool(&["list", "--json"]).json();
    assert_eq!(
        (listing["devices"].as_array().unwrap().len(), &listing["problems"]),
        (4, &json!([]))
    );
    assert!(!sandbox.take_log().contains("loaded Host"));
}

#[test]
fn the_loaders_order_holds_with_and_without_a_broken_driver() {
    let mut sandbox = with_faulty_driver(&["load crash 0"]);
    sandbox.unset("OCL_ICD_PLATFORM_SORT").add_fake("more", &fake::many_gpus(2));
    let names = |sandbox: &Sandbox| {
        let listing = sandbox.tool(&["list", "--json"]).json();
        let devices = listing["devices"].as_array().unwrap().iter();
        devices.map(|device| device["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let beside_the_broken = names(&sandbox);
    fs::remove_file(sandbox.path("vendors/faulty.icd")).unwrap();
    let loader = sandbox.run_c("tests/c/unmodified.c", &[]).out;
    let expected: Vec<_> =
        loader.split('[').filter_map(|part| Some(part.split_once(']')?.0)).collect();
    assert_eq!(names(&sandbox), expected);
    assert_eq!(beside_the_broken, expected);
}

#[test]
fn a_bad_timeout_is_refused() {
    for timeout in ["soon", "0", "-1", "nan"] {
        three_drivers()
            .set("OPENCL_TARGET_TIMEOUT", timeout)
            .tool(&["list"])
            .exits(2)
            .complains("OPENCL_TARGET_TIMEOUT");
    }
}
