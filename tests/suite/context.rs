//! `opencl_target_context` and `opencl_target_build`.

use serde_json::json;

use crate::support::fake::{device, of, platform};
use crate::support::sandbox::Sandbox;

#[test]
fn every_function_works_on_a_1_0_gpu_beside_a_1_2_cpu() {
    let sandbox = Sandbox::named("opencl-1-0-beside-1-2");
    for (target, position, version) in [("type=gpu", "0:0", "100"), ("type=cpu", "1:0", "120")] {
        let [select, all, share, context] =
            ["str", "all", "gl-context", "context"].map(|verb| format!("{verb} {target}"));
        let ran = sandbox.probe(&[
            &select,
            &all,
            &share,
            &context,
            "version",
            "build fine",
            "error",
            "describe 99",
        ]);
        let no_gl = "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR none";
        assert_eq!(
            ran.quietly()[..7],
            [position, &format!("1 {position}"), no_gl, position, version, "built", "[]"]
        );
        ran.prints(&format!("OpenCL {}.{}", &version[..1], &version[1..2]));
    }
}

#[test]
fn a_context_names_its_platform_and_reports_a_refusal() {
    let busy = device("Busy", "gpu", json!({"faults": ["clCreateContext fail -2"]}));
    let sandbox =
        Sandbox::playing(&of(&[platform("One", &[busy, device("CPU", "cpu", json!({}))])]));
    let ran = sandbox.probe(&[
        "context NULL",
        "error",
        "context type=custom",
        "context tpye=cpu",
        "context type=cpu",
    ]);
    let refusal = "[Busy: clCreateContext failed with CL_DEVICE_NOT_AVAILABLE (-2)]";
    let expected = [
        "CL_DEVICE_NOT_AVAILABLE none",
        refusal,
        "CL_DEVICE_NOT_FOUND none",
        "CL_INVALID_VALUE none",
        "0:1",
    ];
    assert_eq!(ran.quietly(), expected);
    assert_eq!(sandbox.take_log().matches("property 0x1084").count(), 2);
}

#[test]
fn a_failed_build_gives_each_devices_whole_log() {
    let long = "a line of the log\n".repeat(200_000) + "the end";
    let devices = [
        device("A", "gpu", json!({"build_log": long})),
        device("B", "gpu", json!({"build_log": "after\0a NUL"})),
    ];
    let mut sandbox = Sandbox::playing(&of(&[platform("One", &devices)]));
    let ran = sandbox.set("BUILD_OPTIONS", "-DX=1").probe(&[
        "context-of-all type=gpu",
        "build #error",
        "error",
    ]);
    assert!(ran.out.contains(&format!("build log for A:\n{long}\nbuild log for B:\naftera NUL]")));
    let log = sandbox.take_log();
    assert!(log.contains("options -DX=1") && log.contains("released program"));
}

#[test]
fn real_compilers_logs_reach_the_caller() {
    for driver in ["pocl", "rusticl", "oclgrind"] {
        let steps = [
            "context ",
            "build kernel void k() { undeclared_name; }",
            "error",
            "build kernel void k() {}",
            "error",
        ];
        let ran = Sandbox::real(&[driver]).probe(&steps);
        ran.exits(0)
            .prints("CL_BUILD_PROGRAM_FAILURE none")
            .prints("undeclared_name")
            .prints("built\n[]\n");
    }
}
