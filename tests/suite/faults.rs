//! Fails each OpenCL call that the library makes, one at a time.

use serde_json::json;

use crate::support::checks::under_valgrind;
use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::{Ran, Sandbox, probe_arguments};

/// Calls `check` with each run and the call that failed in it, retry and all,
/// and checks that nothing leaks.
fn for_each_failure(mut sandbox: Sandbox, steps: &[&str], check: impl Fn(&Ran, &str)) {
    sandbox.set("FAKE_FAIL_NTH", "0").set("FAKE_TWICE", "1");
    let mut checked_memory = Vec::new();
    for nth in 1.. {
        let arm = format!("set FAKE_FAIL_NTH={nth}");
        let steps = [&["quiet", "start-loader", &arm], steps].concat();
        let ran = sandbox.probe(&steps);
        let log = sandbox.take_log();
        for object in ["context", "program"] {
            let count = |verb| log.matches(&format!("{verb} {object}")).count();
            assert_eq!(count("made"), count("released"), "{log}");
        }
        let Some(failed) = log.lines().find_map(|line| line.strip_prefix("failed ")) else {
            return assert!(nth > 4);
        };
        check(&ran, failed);

        let call = failed.split(' ').next().unwrap().to_owned();
        if ran.status.success() && !checked_memory.contains(&call) {
            under_valgrind(&sandbox, "tests/c/probe.c", &probe_arguments(&steps)).exits(0);
            sandbox.take_log();
            checked_memory.push(call);
        }
    }
}

#[test]
fn a_plain_target_warns_or_aborts() {
    for_each_failure(Sandbox::named("h100-behind-pocl"), &["str CUDA"], |ran, failed| {
        ran.complains(&format!(
            "{} failed with CL_OUT_OF_RESOURCES",
            failed.split(' ').next().unwrap()
        ));
        if ran.err.contains("Portable Computing Language") {
            assert_eq!(ran.complains("warning").lines(), ["found"]);
        } else {
            assert_eq!(ran.prints("internal error").prints("NVIDIA CUDA").status.code(), None);
        }
    });
}

#[test]
fn a_query_gives_the_match_or_the_drivers_code_and_names_the_failure() {
    let steps = ["find name=H100", "error"];
    for_each_failure(Sandbox::named("h100-behind-pocl"), &steps, |ran, failed| {
        let is_its_platform = ran.prints("with CL_OUT_OF_RESOURCES").out.contains("platform 1 (");
        // Without its custom devices, a platform still offers the others.
        let is_lost = is_its_platform && failed != "clGetDeviceIDs 0x10";
        assert_eq!(ran.quietly()[0], if is_lost { "CL_OUT_OF_RESOURCES none" } else { "found" });
    });
}

#[test]
fn a_call_that_fails_once_changes_nothing() {
    let mut sandbox = Sandbox::named("h100-behind-pocl");
    sandbox.set("FAKE_FAIL_NTH", "0");
    for nth in 1.. {
        let arm = format!("set FAKE_FAIL_NTH={nth}");
        let steps = ["quiet", "start-loader", &arm, "str CUDA", "describe 12", "find type=any"];
        let ran = sandbox.probe(&[&steps[..], &["describe 12", "version", "error"]].concat());
        let h100 = "76 NVIDIA H100";
        assert_eq!(ran.quietly(), ["found", h100, "found", h100, "300", "[]"]);
        if !sandbox.take_log().contains("failed") {
            return assert!(nth > 50);
        }
    }
}

#[test]
fn a_context_and_a_build_give_the_drivers_code_and_leak_nothing() {
    let machine = of(&[platform("One", &[device("GPU", "gpu", json!({"build_log": "the log"}))])]);
    let steps = ["context fake", "build fine", "build #error", "error"];
    for_each_failure(Sandbox::playing(&machine), &steps, |ran, failed| {
        let results = &ran.quietly()[..3];
        let (refused, unbuilt) = ("CL_OUT_OF_RESOURCES none", "CL_BUILD_PROGRAM_FAILURE none");
        if results[0] == refused {
            assert_eq!(results[1..], ["CL_INVALID_VALUE none"; 2]);
        } else if failed.starts_with("clCreateProgram") || failed.starts_with("clBuildProgram") {
            assert!(
                results == ["found", refused, unbuilt] || results == ["found", "built", refused]
            );
        } else {
            assert_eq!(results, ["found", "built", unbuilt]);
            ran.prints(if failed.starts_with("clGetDeviceInfo") {
                "the log"
            } else {
                "CL_OUT_OF_RESOURCES"
            });
        }
    });
}

#[test]
fn the_layer_shows_the_match_or_nothing() {
    let mut sandbox = Sandbox::playing(&fake::machine("h100-behind-pocl"));
    sandbox
        .set("OPENCL_LAYERS", crate::support::toolchain::LIBRARY)
        .set("OPENCL_TARGET_VISIBLE", "name!=skylake")
        .set("FAKE_TWICE", "1");
    for nth in 1.. {
        let ran = sandbox.set("FAKE_FAIL_NTH", nth.to_string()).run_c("tests/c/unmodified.c", &[]);
        assert!(!ran.exits(0).out.contains("skylake"), "{ran:?}");
        if !sandbox.take_log().contains("failed") {
            return assert_eq!(ran.quietly(), ["NVIDIA CUDA: [NVIDIA H100 80GB HBM3]"]);
        }
    }
}
