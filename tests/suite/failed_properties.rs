//! Fails each property of each device, and checks which device every key and operator chooses.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::fake::{device, of, platform};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::LIBRARY;

/// Each target, and its matches on the healthy machine, whose devices are named by one letter.
#[rustfmt::skip]
const CASES: [(&str, &str); 39] = [
    ("type=any", "NAIC"), ("type=gpu", "NAI"), ("type!=dgpu", "IC"), ("type=dgpu", "NA"),
    ("name=N", "N"), ("name!=N", "AIC"), ("name!=board", "NIC"),
    ("vendor=amd", "A"), ("vendor!=nvidia", "AIC"), ("platform=two", "AI"), ("platform!=one", "AIC"),
    ("version=old", "A"), ("version!=old", "NIC"), ("driver=580", "N"), ("driver!=580", "AIC"),
    ("opencl=1.2", "A"), ("opencl!=3", "A"), ("opencl>=3", "NIC"), ("opencl<=1.2", "A"),
    ("opencl>1.2", "NIC"), ("opencl<3", "A"),
    ("memory>=80GB", "N"), ("memory<=2GB", "A"), ("memory>2GB", "NIC"), ("memory<80GB", "AIC"),
    ("units=132", "N"), ("units!=132", "AIC"), ("units>=8", "NA"), ("units<8", "IC"),
    ("has=fp64", "N"), ("has!=fp64", "AIC"), ("has!=images", "AIC"), ("has!=compiler", "I"),
    ("uuid=aa", "N"), ("uuid!=aa", "AIC"), ("pci=01:00.0", "N"), ("pci!=01:00.0", "AIC"),
    ("pci!=02:00.0", "NIC"), ("position!=1:0", "AIC"),
];
const INDEXED: [(&str, &str); 4] =
    [("index=0", "N"), ("type=gpu,index=1", "A"), ("index=rank", "I"), ("index=3|type=gpu", "C")];
/// In the order of their positions.
const POSITIONS: [(char, usize, usize); 4] = [('C', 0, 0), ('N', 1, 0), ('I', 2, 0), ('A', 2, 1)];

fn machine() -> Value {
    let sized = |name, kind, gigabytes: u64, units: u32, mut more: Value| {
        more["global_mem_bytes"] = json!(gigabytes * 1_000_000_000);
        more["compute_units"] = json!(units);
        device(name, kind, more)
    };
    let nvidia = json!({
        "vendor": "NVIDIA", "driver_version": "580", "image_support": true, "pci": "0000:01:00.0",
        "extensions": "cl_khr_fp64 cl_khr_device_uuid cl_nv_device_attribute_query",
        "uuid": "aa000000-0000-0000-0000-000000000000",
    });
    let amd = json!({
        "vendor": "AMD", "version": "OpenCL 1.2 old", "board_name_amd": "Board",
        "extensions": "cl_amd_device_attribute_query", "pci": "0000:02:00.0",
    });
    let integrated = json!({
        "host_unified_memory": true, "compiler_available": false,
        "extensions": "cl_khr_pci_bus_info", "pci": "0000:00:02.0",
    });
    of(&[
        platform("Host", &[sized("C", "cpu", 64, 4, json!({}))]),
        platform("One", &[sized("N", "gpu", 80, 132, nvidia)]),
        platform("Two", &[sized("I", "gpu", 16, 2, integrated), sized("A", "gpu", 2, 8, amd)]),
    ])
}

/// Every device's every property that is asked for, with the machine on which it has `fault`.
fn each_fault(fault: &str) -> Vec<(char, Value)> {
    let mut faulty = Vec::new();
    for (name, platform, number) in POSITIONS {
        let mut alone = machine();
        alone["platforms"] = json!([alone["platforms"][platform]]);
        alone["platforms"][0]["devices"] = json!([alone["platforms"][0]["devices"][number]]);
        let sandbox = Sandbox::playing(&alone);
        sandbox.probe(&["quiet", "find type=any"]).exits(0);
        let log = sandbox.take_log();
        let asked = log.lines().filter_map(|line| line.strip_prefix("clGetDeviceInfo "));
        faulty.extend(asked.collect::<BTreeSet<_>>().into_iter().map(|property| {
            let mut machine = machine();
            let faults = json!([format!("clGetDeviceInfo/{property} {fault}")]);
            machine["platforms"][platform]["devices"][number]["faults"] = faults;
            (name, machine)
        }));
    }
    assert!(faulty.len() > 50);
    faulty
}

/// What one interface gave for one target.
struct Answer {
    devices: String,
    has_told_of_a_failure: bool,
}

fn library(sandbox: &Sandbox, targets: &[&str]) -> Vec<Answer> {
    let steps: Vec<_> = targets.iter().flat_map(|target| ["all", target, "error", ""]).collect();
    let ran = sandbox.run_c("tests/c/probe.c", &steps);
    let name =
        |word: &str| POSITIONS.iter().find(|(_, p, d)| word == format!("{p}:{d}")).map(|it| it.0);
    let lines = ran.quietly();
    let answers = lines.chunks(2).map(|lines| {
        assert!(!lines[0].starts_with("CL_DEVICE_NOT_FOUND"), "{ran:?}");
        let devices = lines[0].split(' ').filter_map(name).collect();
        Answer { devices, has_told_of_a_failure: lines[1].contains("clGetDeviceInfo failed") }
    });
    answers.collect()
}

/// Runs `line` for each `$target`, in one shell.
fn launched(sandbox: &Sandbox, targets: &[&str], line: &str) -> Vec<Answer> {
    let script =
        format!("for target in '{}'; do {line} 2>&1; echo END $?; done", targets.join("' '"));
    let ran = sandbox.shell(&script);
    let answers = ran.exits(0).out.split_inclusive('\n').collect::<Vec<_>>();
    let answers = answers.split_inclusive(|line| line.starts_with("END")).map(|lines| {
        let text = lines.concat();
        assert!(text.ends_with("END 0\n") || text.ends_with("END 3\n"), "{text}");
        let devices = text.split(" [").skip(1).filter_map(|name| name.chars().next()).collect();
        Answer { devices, has_told_of_a_failure: text.contains("clGetDeviceInfo failed") }
    });
    answers.collect()
}

fn check(ask: impl Fn(&Sandbox, &[&str]) -> Vec<Answer>, machines: Vec<(Option<char>, Value)>) {
    let cases: Vec<_> = CASES.into_iter().chain(INDEXED).collect();
    let targets: Vec<_> = cases.iter().map(|&(target, _)| target).collect();
    for (failed, machine) in machines {
        let mut sandbox = Sandbox::playing(&machine);
        let answers = ask(sandbox.unset("FAKE_LOG").set("LOCAL_RANK", "2"), &targets);
        assert_eq!(answers.len(), cases.len());
        for (answer, &(target, healthy)) in answers.into_iter().zip(&cases) {
            let others: String = healthy.chars().filter(|&name| Some(name) != failed).collect();
            // An index gives its own device, or none if it might count past the failed one.
            let is_refused =
                target.contains("index") && failed.is_some() && answer.devices.is_empty();
            assert!(
                answer.devices == others || is_refused,
                "{target}: {} on {machine}",
                answer.devices
            );
            assert_eq!(answer.has_told_of_a_failure, failed.is_some(), "{target} on {machine}");
        }
    }
}

fn failing_always(code: i32) -> Vec<(Option<char>, Value)> {
    let faulty = each_fault(&format!("fail {code}")).into_iter();
    faulty.map(|(name, machine)| (Some(name), machine)).collect()
}

/// One machine, on which every question to every device fails the first time.
fn failing_once() -> Vec<(Option<char>, Value)> {
    let mut machine = machine();
    for (_, platform, number) in POSITIONS {
        machine["platforms"][platform]["devices"][number]["faults"] =
            json!(["clGetDeviceInfo fail-once -5"]);
    }
    vec![(None, machine)]
}

#[test]
fn in_the_library() {
    check(library, each_fault("fail-once -5").into_iter().map(|(_, it)| (None, it)).collect());
    [-5, -6, -33].into_iter().for_each(|code| check(library, failing_always(code)));
}

#[test]
fn in_the_layer() {
    let line = format!("OPENCL_LAYERS={LIBRARY} OPENCL_TARGET_VISIBLE=$target $SHOW");
    check(
        |sandbox, targets| launched(sandbox, targets, &line),
        [failing_once(), failing_always(-5)].concat(),
    );
}

#[test]
fn in_the_command() {
    let line = "$TOOL run --all $target -- $SHOW";
    check(
        |sandbox, targets| launched(sandbox, targets, line),
        [failing_once(), failing_always(-5)].concat(),
    );
}

#[test]
fn a_failed_device_is_asked_again_and_any_other_refusal_means_unknown() {
    let with_fault = |fault| {
        let mut machine = machine();
        machine["platforms"][1]["devices"][0]["faults"] = json!([fault]);
        Sandbox::playing(&machine)
    };
    let steps = ["find type=gpu", "find index=1", "set FAKE_HEALED=1", "find type=gpu", "error"];
    let ran = with_fault("clGetDeviceInfo/0x101f fail -5").probe(&steps);
    assert_eq!(ran.quietly(), ["2:1", "CL_OUT_OF_RESOURCES none", "1:0", "[]"]);
    let ran = with_fault("clGetDeviceInfo/0x101f fail -30").probe(&["find index=1", "error"]);
    assert_eq!(ran.quietly(), ["1:0", "[]"]);
}

#[test]
fn an_excluded_card_that_fails_does_not_return_through_a_stand_in() {
    let mut machine = crate::support::fake::machine("clover-and-rocm-same-gpu");
    machine["platforms"][1]["devices"][0]["faults"] = json!(["clGetDeviceInfo/0x4037 fail -5"]);
    let ran = Sandbox::playing(&machine).probe(&["find pci!=03:00.0", "find type=gpu"]);
    assert_eq!(ran.quietly(), ["CL_OUT_OF_RESOURCES none", "0:0"]);
}
