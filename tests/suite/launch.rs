//! `opencl-target run`.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};

use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::{program, shared_object};

/// Three drivers: `Cards` with three GPUs, `Host` with a CPU, and `Board` with an accelerator.
pub fn three_drivers() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_fake("cards", &cards(&["A", "B", "C"]));
    sandbox.add_fake("host", &of(&[platform("Host", &[device("CPU", "cpu", json!({}))])]));
    sandbox
        .add_fake("board", &of(&[platform("Board", &[device("FPGA", "accelerator", json!({}))])]));
    sandbox
}

pub fn cards(names: &[&str]) -> Value {
    of(&[platform(
        "Cards",
        &names.iter().map(|name| device(name, "gpu", json!({}))).collect::<Vec<_>>(),
    )])
}

fn ignoring(mut sandbox: Sandbox, variables: &str) -> Sandbox {
    sandbox
        .set("LD_PRELOAD", shared_object("deaf_loader", &["tests/c/deaf_loader.c"]))
        .set("IGNORED", variables);
    sandbox
}

#[test]
fn the_program_sees_the_choice_and_loads_only_its_drivers() {
    let sandbox = three_drivers();
    for (options, seen) in [
        ("name=B", &["Cards: [B]"][..]),
        ("type=gpu", &["Cards: [A]"]),
        ("--all name!=B,type=gpu", &["Cards: [A] [C]"]),
        ("--all type!=gpu", &["Board: [FPGA]", "Host: [CPU]"]),
        ("'type=custom|type=cpu'", &["Host: [CPU]"]),
    ] {
        let ran = sandbox.shell(&format!("$TOOL run {options} -- sh -c 'rm log; exec $SHOW'"));
        assert_eq!(ran.quietly(), seen);
        assert_eq!(sandbox.take_log().matches("loaded").count(), seen.len());
    }
}

#[test]
fn every_listed_position_can_be_run() {
    for (name, machine) in fake::machines() {
        let mut sandbox = Sandbox::new();
        sandbox.unset("OCL_ICD_PLATFORM_SORT").set("PROBE", program("tests/c/probe.c"));
        for (number, platform) in machine["platforms"].as_array().unwrap().iter().enumerate() {
            sandbox.add_fake(&number.to_string(), &of(std::slice::from_ref(platform)));
        }
        for device in sandbox.tool(&["list", "--json"]).json()["devices"].as_array().unwrap() {
            let target = format!("position={}", device["position"].as_str().unwrap());
            let outside = sandbox.probe(&[&format!("find {target}"), "describe 300"]);
            let inside = sandbox
                .shell(&format!("$TOOL run {target} -- $PROBE all OpenCL str '' describe 300"));
            assert_eq!(inside.lines(), ["1 0:0", "0:0", outside.lines()[1]], "{name}");
        }
    }
}

#[test]
fn identical_devices_and_drivers_are_told_apart_even_when_nested() {
    let twins: Vec<_> = (0..4)
        .map(|units| {
            device(
                "Twin",
                "gpu",
                json!({"build_log": format!("twin {units}"), "compute_units": units}),
            )
        })
        .collect();
    let mut sandbox = Sandbox::playing(&of(&[platform("Twins", &twins)]));
    sandbox.set("PROBE", program("tests/c/probe.c"));
    let script = "$TOOL run --all 'units>0' -- $TOOL run --all units!=2 -- $TOOL run index=1 -- \
        $PROBE all '' context '' build '#error' error ''";
    sandbox.shell(script).exits(0).prints("1 0:0\n").prints("twin 3");

    sandbox.add_fake("copy", &of(&[platform("Twins", &twins)]));
    assert_eq!(sandbox.shell("$TOOL run --all units=2 -- $SHOW").quietly(), ["Twins: [Twin]"; 2]);
}

#[test]
fn a_nested_run_cannot_widen_the_choice() {
    three_drivers()
        .shell("$TOOL run name=B -- $TOOL run name=A -- $SHOW")
        .exits(1)
        .complains("limits the devices");
}

#[test]
fn arguments_streams_and_status_pass_untouched() {
    let sandbox = three_drivers();
    let script = r#"echo in | $TOOL run type=cpu -- sh -c 'cat; printf "[%s]" "$@"; echo err >&2; exit 42' sh '' --all -- $'\xff'"#;
    let ran = sandbox.shell(script);
    assert_eq!(
        (ran.exits(42).out.as_str(), ran.err.as_str()),
        ("in\n[][--all][--][\u{fffd}]", "err\n")
    );
    assert_eq!(
        sandbox.tool(&["run", "type=cpu", "--", "sh", "-c", "kill -TERM $$"]).status.signal(),
        Some(libc::SIGTERM)
    );
    sandbox
        .tool(&["run", "type=cpu", "--", "no-such-program"])
        .exits(127)
        .complains("no-such-program");
    sandbox.tool(&["run", "type=cpu", "--", "/etc/passwd"]).exits(126);
}

#[test]
fn signal_settings_descriptors_and_process_id_pass_untouched() {
    let sandbox = three_drivers();
    for prepare in ["env", "env --ignore-signal=PIPE,CHLD,XFSZ --block-signal=USR1"] {
        for look in ["grep -E ^Sig(Ign|Blk) /proc/self/status", "ls /proc/self/fd"] {
            let run = |launcher| {
                sandbox.shell(&format!(
                    "rm -rf .cache; look='{look}'; {prepare} {launcher} $look <&- 5>/dev/null"
                ))
            };
            assert_eq!(run("$TOOL run type=cpu --").quietly(), run("").quietly());
        }
    }
    let ids = sandbox.shell("echo $$; exec $TOOL run type=cpu -- sh -c 'echo $$'");
    assert_eq!(ids.quietly()[0], ids.quietly()[1]);
}

#[test]
fn the_target_variable_is_cleared_unless_all_is_given() {
    let mut sandbox = three_drivers();
    sandbox.set("OPENCL_TARGET", "index=1");
    let script = "for all in '' --all; do $TOOL run $all type=gpu -- sh -c 'echo ${OPENCL_TARGET-unset}'; done";
    assert_eq!(sandbox.shell(script).quietly(), ["unset", "index=1"]);
}

#[test]
fn the_users_other_layers_stay() {
    let mut sandbox = three_drivers();
    sandbox.set("OPENCL_LAYERS", shared_object("other_layer", &["tests/c/other_layer.c"]));
    assert_eq!(
        sandbox.shell("$TOOL run --all type=gpu -- $TOOL run name=C -- $SHOW").quietly(),
        ["other layer", "Cards: [C]"]
    );
}

#[test]
fn a_rank_needs_a_launcher() {
    let mut sandbox = three_drivers();
    sandbox.shell("$TOOL run index=rank -- $SHOW").exits(2).complains("mpirun opencl-target run");
    assert_eq!(sandbox.tool(&["env", "index=rank"]).exits(2).out, "");
    assert_eq!(
        sandbox.set("SLURM_LOCALID", "4").shell("$TOOL run type=gpu,index=rank -- $SHOW").quietly(),
        ["Cards: [B]"]
    );
}

#[test]
fn a_loader_that_ignores_layers_gets_exactly_the_choice_or_a_refusal() {
    let sandbox = ignoring(three_drivers(), "OPENCL_LAYERS");
    for _ in 0..2 {
        assert_eq!(sandbox.shell("$TOOL run type=cpu -- $SHOW").quietly(), ["Host: [CPU]"]);
        assert_eq!(
            sandbox.shell("$TOOL run --all type=gpu -- $SHOW").quietly(),
            ["Cards: [A] [B] [C]"]
        );
        assert_eq!(
            sandbox
                .shell("$TOOL run name=B -- $SHOW")
                .exits(3)
                .complains("would see 3 devices, not 1")
                .out,
            ""
        );
        assert_eq!(sandbox.tool(&["env", "name=B"]).exits(3).out, "");
    }
}

#[test]
fn nvidias_cards_are_hidden_by_their_own_variable_where_layers_are_ignored() {
    let mut machine = fake::machine("nvidia-10x-rtx2080ti");
    let script = "$TOOL run index=7 -- $TOOL list --json";
    ignoring(Sandbox::playing(&machine), "OPENCL_LAYERS").shell(script).exits(3);
    for gpu in machine["platforms"][0]["devices"].as_array_mut().unwrap() {
        gpu["obeys_cuda"] = json!(true);
    }
    let seen = ignoring(Sandbox::playing(&machine), "OPENCL_LAYERS").shell(script).json();
    assert_eq!(
        (seen["devices"].as_array().unwrap().len(), &seen["devices"][0]["pci"]),
        (1, &json!("0000:b3:00.0"))
    );
}

#[test]
fn a_loader_that_ignores_everything_is_refused() {
    let mut sandbox = ignoring(three_drivers(), "OPENCL_LAYERS OCL_ICD_VENDORS");
    sandbox.set("OPENCL_VENDOR_PATH", sandbox.path("vendors"));
    assert_eq!(sandbox.shell("$TOOL run type=cpu -- $SHOW").exits(3).out, "");
}

#[test]
fn drivers_named_in_any_way_are_found() {
    let mut sandbox = three_drivers();
    for vendors in ["vendors", "vendors/cards.icd", "./cards.so"] {
        let ran = sandbox
            .set("OCL_ICD_VENDORS", vendors)
            .shell("$TOOL run name=B -- sh -c 'cd /; $SHOW'");
        assert_eq!(ran.quietly(), ["Cards: [B]"], "{vendors}");
    }
}

#[test]
fn an_installed_library_is_the_layer_unless_it_does_not_work() {
    let mut sandbox = three_drivers();
    sandbox.set("LIBRARY", crate::support::toolchain::LIBRARY);
    sandbox.shell("mkdir bin lib; cp $TOOL bin; cp $LIBRARY lib/libopencl_target.so.0").exits(0);
    let script = "bin/opencl-target run name=B -- sh -c '$SHOW; echo $OPENCL_LAYERS'";
    let installed = sandbox.path("lib/libopencl_target.so.0");
    assert_eq!(sandbox.shell(script).quietly(), ["Cards: [B]", installed.to_str().unwrap()]);
    fs::write(installed, "broken").unwrap();
    sandbox.shell(script).prints("Cards: [B]\n").prints(".cache/opencl-target/");
}
