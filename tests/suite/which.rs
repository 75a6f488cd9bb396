//! `opencl-target which`.

use crate::support::fake;
use crate::support::sandbox::Sandbox;

#[test]
fn it_agrees_with_every_case_of_every_machine() {
    for (name, machine) in fake::machines() {
        let sandbox = Sandbox::playing(&machine);
        for (target, expected) in machine["cases"].as_object().unwrap() {
            let ran = sandbox.tool(&["which", target, "--json"]);
            if expected.is_null() && ran.status.code() == Some(2) {
                ran.complains("cannot tell apart");
            } else {
                let answer = ran.exits(expected.is_null().into()).json();
                assert_eq!(&answer["device"]["position"], expected, "{name}: {target}");
            }
        }
    }
}

#[test]
fn each_other_device_gets_its_reason() {
    let sandbox = Sandbox::named("laptop-three-platforms");
    let expected = [
        "1:0 GeForce GTX 970M (dgpu, NVIDIA CUDA, OpenCL 1.2, 3.0 GiB)",
        "  0:0 Intel(R) HD Graphics 5600: fails memory>=32GB (6.0 GiB); ranks below 1:0: a lesser type",
        "  0:1 Intel(R) Core(TM) i7-5700HQ CPU @ 2.70GHz: fails memory>=32GB (16.0 GiB); fails type = gpu (cpu)",
    ];
    assert_eq!(sandbox.tool(&["which", "memory>=32GB | type = gpu"]).lines()[..3], expected);
    sandbox.tool(&["which", "type=cpu"]).prints("is a duplicate of 0:1");
    sandbox.tool(&["which", "type=gpu,index=1"]).prints("970M: is index 0, not 1");
    sandbox
        .tool(&["which", "OpenCL 2"])
        .prints("matches, but is listed later")
        .prints("its version is \"OpenCL 1.2 CUDA\"");
    assert_eq!(
        sandbox.tool(&["which", "type=gpu", "--json"]).json()["others"][1]["reason"],
        "fails type=gpu (cpu)"
    );
}

#[test]
fn it_defaults_to_the_variable_and_else_shows_the_first_and_the_best() {
    let mut sandbox = Sandbox::named("h100-behind-pocl");
    let both = sandbox.tool(&["which"]);
    assert!(both.lines()[1].starts_with("0:0 cpu") && both.lines()[4].starts_with("1:0 NVIDIA"));
    let both = sandbox.tool(&["which", "--json"]).json();
    assert_eq!([&both["first"]["position"], &both["device"]["position"]], ["0:0", "1:0"]);
    assert!(sandbox.set("OPENCL_TARGET", "PoCL").tool(&["which"]).out.starts_with("0:0 cpu"));
}

#[test]
fn a_hint_fits_even_where_nothing_would_match_it() {
    let sandbox = Sandbox::named("oclgrind");
    let hint = sandbox.tool(&["which", "gpu,nvidia"]).exits(1).err.replace('"', "");
    assert!(hint.contains("it is type=gpu,vendor=nvidia,"), "{hint}");
    let ran = sandbox.tool(&["which", "type=gpu; Oclgrind"]);
    assert!(!ran.exits(1).complains("fails the requirement").err.contains("Try"), "{ran:?}");
}

#[test]
fn an_empty_platform_is_named_only_where_it_may_explain_the_miss() {
    let sandbox = Sandbox::named("pocl-0-14-threadripper");
    for (target, is_named) in [
        ("type=gpu", true),
        ("type=gpu | type=cpu", true),
        ("name=Radeon", true),
        ("Mesa", true),
        ("type=accelerator", false),
        ("type=accelerator | type=cpu", false),
        ("type=cpu, units>99", false),
        ("platform=pocl, has=gl", false),
        ("CUDA", false),
    ] {
        let said = sandbox.tool(&["which", target]).err;
        assert_eq!(said.contains("(Clover) has no devices"), is_named, "{target}: {said}");
    }
    assert!(!sandbox.probe(&["find type=cpu,units>99", "error"]).out.contains("Clover"));
}
