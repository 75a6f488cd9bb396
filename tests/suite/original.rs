//! `opencl_target_str` and `opencl_target_env`: the contract of the header-only library.

use std::os::unix::process::ExitStatusExt;

use serde_json::json;

use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::{Ran, Sandbox};
use crate::support::toolchain::{program, shared_object};

#[test]
fn plain_targets_match_byte_for_byte() {
    let sandbox = Sandbox::named("laptop-three-platforms");
    let steps =
        ["str OpenCL 1.2", "str cuda", "str  CUDA", "str CUDA ", "str NULL", "str ", "str 2.0 ("];
    assert_eq!(
        sandbox.probe(&steps).quietly(),
        ["1:0", "none", "1:0", "none", "0:0", "0:0", "0:1"]
    );
}

#[test]
fn plain_env_reads_the_variable_at_each_call() {
    let steps = [
        "env",
        "set OPENCL_TARGET=CUDA",
        "env",
        "set OPENCL_TARGET=type=cpu",
        "env",
        "set OPENCL_TARGET=",
        "env",
    ];
    assert_eq!(
        Sandbox::named("h100-behind-pocl").probe(&steps).quietly(),
        ["0:0", "1:0", "0:0", "0:0"]
    );
}

#[test]
fn no_driver_or_no_device_is_no_error() {
    for (sandbox, advice) in [
        (Sandbox::new(), "run on the CPU"),
        (Sandbox::playing(&of(&[platform("Empty", &[])])), "(Empty) has no devices"),
    ] {
        let ran = sandbox.probe(&["str ", "str CUDA", "str type=gpu", "env"]);
        assert_eq!(ran.quietly(), ["none"; 4]);
        sandbox.probe(&["set OPENCL_TARGET=CUDA", "env"]).exits(0).complains(advice);
    }
}

#[test]
fn plain_mistakes_in_the_variable_get_a_query_that_works() {
    let sandbox = Sandbox::named("h100-behind-pocl");
    for (typed, query, position) in [
        ("pocl", "platform=pocl", "0:0"),
        ("gpu", "type=gpu", "1:0"),
        ("nvidia", "vendor=nvidia", "1:0"),
        ("H100", "name=H100", "1:0"),
        ("1:0", "position=1:0", "1:0"),
        ("fp64", "has=fp64", "1:0"),
        ("type:gpu", "type=gpu", "1:0"),
        ("gpu,nvidia", "type=gpu,vendor=nvidia", "1:0"),
    ] {
        let ran =
            sandbox.probe(&[&format!("set OPENCL_TARGET={typed}"), "env", &format!("str {query}")]);
        assert_eq!(ran.lines(), ["none", position]);
        // On Windows a query with a comma is quoted.
        assert!(ran.err.replace('"', "").contains(&format!("Try {query},")), "{ran:?}");
        ran.complains("H100 80GB").complains("cpu-skylake");
    }
}

#[test]
fn a_plain_target_asks_only_for_what_it_needs_and_only_once() {
    let sandbox = Sandbox::named("laptop-three-platforms");
    let calls = |steps: &[&str]| {
        sandbox.probe(&[&["quiet"], steps].concat()).exits(0);
        let log = sandbox.take_log();
        (
            log.matches("clGetDeviceIDs").count(),
            log.matches("clGetDeviceInfo 0x102f").count(),
            log.matches("clGetDeviceInfo").count(),
        )
    };
    assert_eq!(calls(&["str "]), (2, 0, 0));
    assert_eq!(calls(&["str OpenCL"]), (2, 2, 2));
    assert_eq!(calls(&["str CUDA", "str CUDA", "str 2.0", "str 1.2 CUDA"]), (4, 6, 6));
    assert_eq!(calls(&["str absent"]), (6, 8, 8));
}

#[test]
fn a_failing_driver_is_passed_over_with_one_warning() {
    let ran = Sandbox::named("failing-driver-first").probe(&["str pocl", "str type=cpu", "error"]);
    let trouble =
        "platform 0 (ARM Platform): clGetDeviceIDs failed with CL_OUT_OF_HOST_MEMORY (-6)";
    assert_eq!(ran.lines(), ["1:0", "1:0", &format!("[{trouble}]")]);
    assert_eq!(ran.err, format!("opencl_target: warning: passed over {trouble}\n"));
}

#[test]
fn a_device_that_hides_its_version_is_a_failure_only_where_it_is_needed() {
    let mute = device("Mute", "gpu", json!({"faults": ["clGetDeviceInfo fail -5"]}));
    let sandbox =
        Sandbox::playing(&of(&[platform("One", &[mute, device("Fine", "cpu", json!({}))])]));
    assert_eq!(sandbox.probe(&["str "]).quietly(), ["0:0"]);
    sandbox
        .probe(&["str fake"])
        .prints("0:1")
        .complains("clGetDeviceInfo failed with CL_OUT_OF_RESOURCES");
}

#[test]
fn a_driver_that_recovers_is_used() {
    let mut machine = fake::machine("h100-behind-pocl");
    machine["platforms"][1]["devices_error"] = json!(-5);
    let ran = Sandbox::playing(&machine).probe(&[
        "find type=any",
        "set FAKE_HEALED=1",
        "find type=any",
        "error",
    ]);
    assert_eq!(ran.quietly(), ["0:0", "1:0", "[]"]);
}

#[track_caller]
fn assert_internal_error(ran: &Ran, cause: &str) {
    assert_eq!(ran.status.signal(), Some(libc::SIGABRT), "{ran:?}");
    assert!(ran.out.starts_with("pending opencl_target: internal error: "), "{ran:?}");
    ran.prints(cause).complains(cause);
}

#[test]
fn a_failing_driver_with_no_match_aborts_after_pending_output() {
    let sandbox = Sandbox::named("failing-driver-first");
    for target in ["str Mali", "str type=gpu"] {
        assert_internal_error(&sandbox.probe(&["say pending ", target]), "ARM Platform");
    }
    assert_eq!(sandbox.probe(&["find Mali"]).quietly(), ["CL_OUT_OF_HOST_MEMORY none"]);
}

#[test]
fn a_failing_loader_aborts() {
    let mut sandbox = Sandbox::named("oclgrind");
    sandbox.set("OPENCL_LAYERS", shared_object("other_layer", &["tests/c/other_layer.c"]));
    sandbox.set("BREAK_LOADER", "1");
    assert_internal_error(&sandbox.probe(&["say pending ", "env"]), "clGetPlatformIDs");
    assert_eq!(sandbox.probe(&["find "]).quietly(), ["CL_OUT_OF_HOST_MEMORY none"]);
    sandbox.add_fake("other", &fake::cards(&["A"]));
    sandbox.tool(&["list"]).exits(0).prints("Oclgrind").prints("clGetPlatformIDs");
}

#[test]
fn on_a_terminal_an_internal_error_is_said_once() {
    let line = format!("{} str Mali", program("tests/c/probe.c").display());
    let ran = Sandbox::named("failing-driver-first").run("script", &["-qc", &line, "/dev/null"]);
    assert_eq!(ran.out.matches("internal error").count(), 1, "{ran:?}");
}

#[test]
fn real_drivers_are_found_beside_an_empty_platform() {
    let sandbox = Sandbox::real(&["mesa", "pocl", "rusticl", "oclgrind"]);
    for (target, platform) in [
        ("PoCL", "Portable Computing Language"),
        ("Oclgrind", "Oclgrind"),
        ("platform=rusticl", "rusticl"),
        ("type=any", "Portable Computing Language"),
    ] {
        sandbox
            .run_c("c_examples/main.c", &[target])
            .exits(0)
            .prints(&format!("Platform: {platform}\n"));
    }
    let ran = sandbox.probe(&["str absent", "str type=gpu", "quiet", "all OpenCL"]);
    assert_eq!(ran.quietly(), ["none", "none", "3 found found found"]);
    Sandbox::real(&["mesa", "rusticl"])
        .run_c("c_examples/main.c", &["OpenCL 3.0 "])
        .prints("llvmpipe");
}

#[test]
fn plain_demo_selects_by_argument_then_variable() {
    let mut sandbox = Sandbox::named("h100-behind-pocl");
    sandbox.set("OPENCL_TARGET", "CUDA");
    let expected =
        ["Platform: NVIDIA CUDA", "Device:   NVIDIA H100 80GB HBM3", "Version:  OpenCL 3.0 CUDA"];
    assert_eq!(sandbox.run_c("c_examples/main.c", &[]).quietly(), expected);
    sandbox.run_c("c_examples/main.c", &["PoCL"]).exits(0).prints("cpu-skylake");
    sandbox.run_c("c_examples/main.c", &["absent"]).exits(1).prints("No OpenCL device");
}

#[test]
fn plain_digits_are_version_text_only_for_the_original_functions() {
    let steps = ["str 1", "set OPENCL_TARGET=2", "env", "find 2", "find NULL", "error"];
    let ran = Sandbox::named("laptop-three-platforms").probe(&steps);
    let refused = "CL_INVALID_VALUE none";
    assert_eq!(ran.quietly()[..4], ["0:1", "0:0", refused, refused]);
    ran.prints("index=2").prints("position=2:0").prints("version=2");
}
