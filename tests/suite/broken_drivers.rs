//! Drivers that crash, hang, print or are missing.

use std::fs;

use serde_json::json;

use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::{Sandbox, tool};

fn with_faulty_driver(faults: &[&str]) -> Sandbox {
    let mut sandbox = Sandbox::three_drivers();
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
    sandbox.assert_no_process_left();
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_crash_is_noticed_though_a_helper_holds_the_pipes() {
    let mut sandbox = with_faulty_driver(&["load fork 0", "load crash 0"]);
    sandbox.unset("OPENCL_TARGET_TIMEOUT").tool(&["list"]).exits(0).prints("crashed");
    sandbox.assert_no_process_left();
}

#[test]
fn no_signal_leaves_a_process_or_a_file() {
    let sandbox = with_faulty_driver(&["load fork 0", "load stall 60000"]);
    // One processor gives the narrowest races. Job control lets a background job have SIGINT.
    let script = include_str!("../scripts/broken_drivers/no_signal_leaves_a_process.sh");
    assert_eq!(sandbox.shell(script).lines(), [""; 0]);
    sandbox.assert_no_process_left();
}

#[test]
fn no_signal_goes_to_a_process_or_group_that_has_been_reaped() {
    let sandbox = with_faulty_driver(&["load crash 0"]);
    sandbox.add_fake("libnvidia-opencl", &fake::many_gpus(1));
    for target in ["name=B", "name=2080", "fake"] {
        let script = format!(
            "strace -qq -e trace=kill,waitid,wait4 -e signal=none -o calls \
            $TOOL run {target} -- true; cat calls"
        );
        let (ran, mut reaped) = (sandbox.shell(&script), Vec::new());
        for call in ran.lines() {
            let process = call.split(|it: char| !it.is_ascii_digit()).find(|it| it.len() > 1);
            if call.starts_with("kill") {
                assert!(!reaped.contains(&process), "{ran:#?}");
            } else if call.contains("si_pid") && !call.contains("WNOWAIT") {
                reaped.push(process);
            }
        }
        assert!(reaped.len() >= 5, "{ran:#?}");
    }
}

#[test]
fn a_driver_that_spins_is_hung_too() {
    let mut sandbox = with_faulty_driver(&["load spin 60000"]);
    let ran = sandbox.set("OPENCL_TARGET_TIMEOUT", "0.5").shell("$TOOL run name=B -- $SHOW");
    assert_eq!(ran.complains("faulty.icd: the driver hung").lines(), ["Cards: [B]"]);
}

#[test]
fn the_driver_that_is_kept_warm_is_named_when_it_crashes() {
    let sandbox = Sandbox::three_drivers();
    sandbox.add_fake("libnvidia-opencl", &json!({"faults": ["load crash 0"]}));
    let ran = sandbox.shell("$TOOL run type=gpu -- $SHOW");
    ran.complains("libnvidia-opencl.icd: the driver crashed").complains("SIGSEGV");
    assert_eq!(ran.lines(), ["Cards: [A]"]);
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
    let sandbox = Sandbox::three_drivers();
    for (library, what) in [
        ("libm.so.6", "not an OpenCL driver"),
        ("", "names no library"),
        ("DRIVER\r", "carriage return"),
        ("DRIVER ", "a space"),
        ("\tDRIVER", "a space"),
        ("\u{feff}DRIVER", "byte-order mark"),
    ] {
        sandbox.add_icd("faulty", &library.replace("DRIVER", "./cards.so"));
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
        let mut machine = fake::cards(&[name]);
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
    let sandbox = Sandbox::three_drivers();
    for (name, machine) in [
        ("idle", of(&[])),
        ("libnvidia-opencl", json!({"faults": ["clIcdGetPlatformIDsKHR fail -1"]})),
        ("libigdrcl", json!({"faults": ["clIcdGetPlatformIDsKHR fail -6"]})),
    ] {
        sandbox.add_fake(name, &machine);
        let note = format!("{name}.icd: the driver offers no platform");
        sandbox.tool(&["list"]).exits(0).prints(&note);
        sandbox.tool(&["which", "name=Absent"]).exits(1).complains(&note);
        assert_eq!(sandbox.shell("$TOOL run type=gpu -- $SHOW").quietly(), ["Cards: [A]"]);
    }
}

#[test]
fn a_leftover_icd_file_is_named_only_when_it_may_be_the_cause() {
    let sandbox = Sandbox::three_drivers();
    let mut other_architecture = fs::read(sandbox.path("cards.so")).unwrap();
    other_architecture[4] = 1;
    fs::write(sandbox.path("i386.so"), other_architecture).unwrap();
    for library in ["/no/such/driver.so", "libgone.so.1", "./i386.so"] {
        sandbox.add_icd("old", library);
        assert_eq!(sandbox.shell("$TOOL run name=B -- $SHOW").quietly(), ["Cards: [B]"]);
        sandbox.tool(&["which", "name=B"]).quietly();
        sandbox.tool(&["list"]).exits(0).prints("old.icd: cannot load");
        sandbox.shell("$TOOL run type=custom -- $SHOW").exits(3).complains("old.icd");
        let fallback = sandbox.shell("$TOOL run 'type=custom|type=cpu' -- $SHOW");
        assert_eq!(fallback.complains("old.icd").lines(), ["Host: [CPU]"]);
    }
}

#[test]
fn an_installed_driver_without_a_device_is_named_instead_of_advice_to_install_it() {
    let sandbox = Sandbox::named("wsl2-rocm-no-device");
    for action in ["which type=gpu", "run type=gpu -- true", "list"] {
        let ran = sandbox.shell(&format!("$TOOL {action} 2>&1"));
        ran.exits(1).prints("(AMD Accelerated Parallel Processing) has no devices");
        assert!(!ran.out.contains("install your"), "{ran:?}");
    }
}

#[test]
fn drivers_are_known_though_starting_them_changes_the_environment() {
    let sandbox = with_faulty_driver(&["load spoil-env 0"]);
    sandbox.add_icd("gone", "/no/such/driver.so");
    sandbox.tool(&["list"]).exits(0).prints("gone.icd");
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

    // Platforms that the loader does not sort keep the folder's order.
    let mut sandbox = with_faulty_driver(&["load crash 0"]);
    (0..8).for_each(|name| sandbox.add_fake(&name.to_string(), &fake::cards(&[&name.to_string()])));
    let beside_the_broken = names(sandbox.unset("FAKE_LOG"));
    sandbox.add_fake("faulty", &of(&[]));
    assert_eq!(names(&sandbox), beside_the_broken);
}

#[test]
fn a_bad_timeout_is_refused() {
    for timeout in ["soon", "0", "-1", "nan"] {
        Sandbox::three_drivers()
            .set("OPENCL_TARGET_TIMEOUT", timeout)
            .tool(&["list"])
            .exits(2)
            .complains("OPENCL_TARGET_TIMEOUT");
    }
}
