//! OpenGL sharing: real Mesa contexts, with the fake driver checking the handles that it gets.

use serde_json::{Value, json};

use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::{Ran, Sandbox, probe_arguments};
use crate::support::toolchain::{LIBRARY, program};

const PROBE: &str = "tests/c/gl_probe.c";

/// OpenGL runs on the integrated GPU, 0:0. The discrete one, 1:0, ranks higher.
pub fn laptop() -> Value {
    let mut laptop = fake::machine("windows-laptop-amd-igpu-nvidia-dgpu");
    laptop["platforms"][0]["devices"][0]["drives_gl"] = json!(true);
    laptop
}

fn with_egl(sandbox: &Sandbox, steps: &[&str]) -> Ran {
    sandbox.run_c(PROBE, &probe_arguments(&[&["gl egl"], steps].concat()))
}

#[test]
fn egl_and_glx_handles_reach_the_device_that_drives_them() {
    let sandbox = Sandbox::playing(&laptop());
    let probe = program(PROBE);
    let glx = sandbox
        .run("xvfb-run", &["-a", probe.to_str().unwrap(), "gl", "glx", "gl-context", "type=gpu"]);
    let glx_log = sandbox.take_log();
    let egl = with_egl(&sandbox, &["gl-context type=gpu"]);
    for (ran, log, display_property) in
        [(glx, glx_log, "0x200a"), (egl, sandbox.take_log(), "0x2009")]
    {
        let lines = ran.lines();
        assert_eq!(lines[1], "0:0");
        let (context, display) = lines[0].split_once(' ').unwrap();
        let handles = format!(
            "property 0x2008 {context}\nproperty {display_property} {display}\nmade context"
        );
        assert!(log.contains(&handles), "{log}");
    }
}

#[test]
fn the_three_reasons_are_told_apart() {
    let sandbox = Sandbox::playing(&laptop());
    let no_context = [
        "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR none",
        "[no OpenGL context is current on this thread]",
    ];
    assert_eq!(
        sandbox.run_c(PROBE, &probe_arguments(&["gl-context ", "error"])).lines(),
        no_context
    );
    assert_eq!(with_egl(&sandbox, &["gl-context-in-thread "]).lines()[1], no_context[0]);

    let excluded = with_egl(&sandbox, &["gl-context type=dgpu", "error"]);
    excluded.prints("CL_DEVICE_NOT_FOUND none").prints("(gfx90c), which the target excludes");
    assert!(!sandbox.take_log().contains("made context"));

    for drivers in [["pocl", "mesa"], ["rusticl", "mesa"]] {
        let unshared = with_egl(&Sandbox::real(&drivers), &["gl-context ", "error"]);
        unshared
            .exits(0)
            .prints("CL_DEVICE_NOT_FOUND none")
            .prints("no matching device shares with OpenGL");
    }
}

#[test]
fn where_no_driver_names_a_device_those_that_share_are_tried_in_order() {
    let sharing = |accepts| json!({"extensions": "cl_khr_gl_sharing", "accepts_gl": accepts});
    let mut old = platform(
        "Old",
        &[device("Refuses", "gpu", sharing(false)), device("Accepts", "gpu", sharing(true))],
    );
    old["version"] = json!("OpenCL 1.0 old");
    old["faults"] = json!(["clGetGLContextInfoKHR fail -1000"]);
    let sandbox =
        Sandbox::playing(&of(&[platform("Plain", &[device("Best", "gpu", json!({}))]), old]));
    let ran = with_egl(&sandbox, &["gl-context type=gpu", "gl-context name!=accepts", "error"]);
    assert_eq!(ran.lines()[1..3], ["1:1", "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR none"]);
    ran.prints("no matching device shares with OpenGL: 1:0 Refuses: clCreateContext failed");
}

#[test]
fn the_layer_and_the_proxy_hide_devices_from_the_gl_query() {
    let gpu = |name, role: &str| {
        device(name, "gpu", json!({"extensions": "cl_khr_gl_sharing", role: true}))
    };
    let mut sandbox = Sandbox::playing(&of(&[platform(
        "One",
        &[gpu("Inner", "drives_gl"), gpu("Outer", "accepts_gl")],
    )]));
    sandbox.set("OPENCL_LAYERS", LIBRARY);
    for (visible, expected) in [
        ("type=gpu", "1 driving, 2 sharing"),
        ("name=Inner", "1 driving, 1 sharing"),
        ("name=Outer", "0 driving, 1 sharing"),
    ] {
        let ran = with_egl(
            sandbox.set("OPENCL_TARGET_VISIBLE", visible),
            &["count-gl-devices", "gl-context "],
        );
        assert_eq!(ran.lines()[1..], [expected, "0:0"]);
        let launch =
            format!("$TOOL run --all {visible} -- $GL gl egl count-gl-devices '' gl-context ''");
        sandbox.unset("OPENCL_TARGET_VISIBLE").set("GL", crate::support::toolchain::program(PROBE));
        assert_eq!(sandbox.shell(&launch).lines()[1..], [expected, "0:0"]);
    }
}

#[test]
fn no_failed_call_gives_an_unshared_context() {
    let mut sandbox = Sandbox::playing(&laptop());
    sandbox.set("FAKE_FAIL_NTH", "0");
    // The scan's calls are failed elsewhere; these are the ones that sharing adds.
    for nth in 1.. {
        let ran = with_egl(
            &sandbox,
            &["quiet", "find ", &format!("set FAKE_FAIL_NTH={nth}"), "gl-context "],
        );
        let log = sandbox.take_log();
        let is_made = ran.lines()[2] == "found";
        assert_eq!(is_made, !log.contains("failed clCreateContext"), "{log}");
        assert_eq!(is_made, log.contains("made context") && log.contains("released context"));
        assert_eq!(log.matches("property 0x1084").count(), log.matches("property 0x2008").count());
        if !log.contains("failed") {
            return assert!(nth > 3);
        }
    }
}

#[test]
fn a_device_that_lists_only_gl_events_shares_and_a_refusal_of_egl_is_named() {
    let mut gpu =
        device("H100", "gpu", json!({"extensions": "cl_khr_gl_event", "drives_gl": true}));
    let sandbox = Sandbox::playing(&of(&[platform("One", std::slice::from_ref(&gpu))]));
    assert_eq!(with_egl(&sandbox, &["gl-context has=gl"]).lines()[1], "0:0");
    gpu["faults"] = json!(["clCreateContext fail -59"]);
    sandbox.add_fake("fake", &of(&[platform("One", &[gpu])]));
    let ran = with_egl(&sandbox, &["gl-context has=gl", "error"]);
    ran.prints("CL_INVALID_OPERATION none").prints("refuses to share with an EGL context");
}
