//! `opencl-target run`.

use std::os::unix::process::ExitStatusExt;

use serde_json::json;

use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::{LIBRARY, shared_object};

#[test]
fn the_program_sees_the_choice_and_loads_only_its_drivers() {
    let sandbox = Sandbox::three_drivers();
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
        sandbox.unset("OCL_ICD_PLATFORM_SORT");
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
    let sandbox = Sandbox::playing(&of(&[platform("Twins", &twins)]));
    let script = "$TOOL run --all 'units>0' -- $TOOL run --all units!=2 -- $TOOL run index=0 -- \
        $PROBE all '' context '' build '#error' error ''";
    sandbox.shell(script).exits(0).prints("1 0:0\n").prints("twin 3");

    sandbox.add_fake("copy", &of(&[platform("Twins", &twins)]));
    let script = "$TOOL run --all units=2 -- $SHOW; $TOOL run position=1:2 -- $PROBE context '' build '#error' error ''";
    assert_eq!(sandbox.shell(script).prints("twin 2").quietly()[..2], ["Twins: [Twin]", "0:0"]);
}

#[test]
fn a_nested_run_cannot_widen_the_choice() {
    Sandbox::three_drivers()
        .shell("$TOOL run name=B -- $TOOL run name=A -- $SHOW")
        .exits(1)
        .complains("limits the devices");
}

#[test]
fn arguments_streams_and_status_pass_untouched() {
    let sandbox = Sandbox::three_drivers();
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
    let sandbox = Sandbox::three_drivers();
    sandbox.add_fake("libnvidia-opencl", &fake::many_gpus(1));
    for prepare in ["env", "env --ignore-signal=PIPE,CHLD,XFSZ --block-signal=USR1"] {
        for look in ["grep -E ^Sig(Ign|Blk) /proc/self/status", "ls /proc/self/fd"] {
            let run = |launcher| {
                sandbox.shell(&format!("look='{look}'; {prepare} {launcher} $look <&- 5>/dev/null"))
            };
            assert_eq!(run("$TOOL run type=cpu --").quietly(), run("").quietly());
            assert_eq!(run("$TOOL run name=2080 --").quietly(), run("").quietly());
        }
    }
    let ids = sandbox.shell("echo $$; exec $TOOL run type=cpu -- sh -c 'echo $$'");
    assert_eq!(ids.quietly()[0], ids.quietly()[1]);
}

#[test]
fn the_target_variable_is_cleared_unless_all_is_given() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.set("OPENCL_TARGET", "index=1");
    let script = "for all in '' --all; do $TOOL run $all type=gpu -- sh -c 'echo ${OPENCL_TARGET-unset}'; done";
    assert_eq!(sandbox.shell(script).quietly(), ["unset", "index=1"]);
}

#[test]
fn the_users_other_layers_stay() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.set("OPENCL_LAYERS", shared_object("other_layer", &["tests/c/other_layer.c"]));
    assert_eq!(
        sandbox.shell("$TOOL run --all type=gpu -- $TOOL run name=C -- $SHOW").quietly(),
        ["other layer", "Cards: [C]"]
    );
}

#[test]
fn a_rank_needs_a_launcher() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.shell("$TOOL run index=rank -- $SHOW").exits(2).complains("mpirun opencl-target run");
    sandbox.tool(&["env", "index=rank"]).exits(2);
    // A batch script has a local id, but is no step.
    let line = "$TOOL run type=gpu,index=rank -- $SHOW";
    sandbox.set("SLURM_LOCALID", "4").shell(line).exits(2).complains("srun");
    assert_eq!(sandbox.set("SLURM_STEP_ID", "0").shell(line).quietly(), ["Cards: [B]"]);
}

#[test]
fn drivers_named_in_any_way_are_found() {
    let mut sandbox = Sandbox::three_drivers();
    for vendors in ["vendors", "vendors/cards.icd", "./cards.so"] {
        let ran = sandbox
            .set("OCL_ICD_VENDORS", vendors)
            .shell("$TOOL run name=B -- sh -c 'cd /; $SHOW'");
        assert_eq!(ran.quietly(), ["Cards: [B]"], "{vendors}");
    }
}

#[test]
fn count_gives_that_many_devices_through_every_interface() {
    let mut sandbox = Sandbox::playing(&fake::cards(&["A", "B", "C", "D", "E"]));
    sandbox.set("LOCAL_RANK", "3").set("OPENCL_LAYERS", LIBRARY);
    let script = include_str!("../scripts/launch/count_gives_that_many_devices_through_every.sh");
    let (first, own) = ("Cards: [A] [B]", "Cards: [C] [D]");
    let by_c = ["2 0:1 0:2", "0:1", "CL_DEVICE_NOT_FOUND 0"];
    let expected = [&[first, own, "Cards: [C] [D] [E]", "Cards: [B] [C]"][..], &by_c, &["2"]];
    assert_eq!(sandbox.shell(script).quietly(), expected.concat());
    sandbox.shell("$TOOL run count=6 -- $SHOW").exits(1).complains("needs 6 matches");
}

#[test]
fn a_bad_use_gets_a_clear_error_and_starts_nothing() {
    let sandbox = Sandbox::three_drivers();
    for (options, cause) in [
        ("count=0", "from 1 up"),
        ("2", "index=2"),
        ("'has=fp64; 2'", "position=2:0"),
        ("''", "the target is empty"),
        ("", "OPENCL_TARGET is empty or not set"),
        ("--as tpu type=cpu", "gpu, cpu, accelerator"),
        ("$'--as=\\e[2J\\n' type=cpu", "'\\u{1b}[2J\\n'"),
    ] {
        let ran = sandbox.shell(&format!("$TOOL run {options} -- echo started"));
        assert_eq!(ran.exits(2).complains(cause).out, "");
        assert_eq!(sandbox.take_log(), "");
    }
}

#[test]
fn with_no_target_the_variable_is_applied_once() {
    let mut sandbox = Sandbox::three_drivers();
    let script = r#"for options in '' --all '--all type=gpu;$OPENCL_TARGET'; do
            $TOOL run $options -- sh -c '$SHOW; echo ${OPENCL_TARGET-unset}'
        done"#;
    let ran = sandbox.set("OPENCL_TARGET", "index=1").shell(script);
    assert_eq!(ran.quietly(), ["Cards: [B]", "unset"].repeat(3));
}

#[test]
fn verbose_names_the_choice_in_one_line() {
    let ran = Sandbox::named("h100-behind-pocl").shell("$TOOL run --verbose type=gpu -- true");
    let line = "opencl-target: running true on NVIDIA H100 80GB HBM3 (dgpu, NVIDIA CUDA, OpenCL \
        3.0, 79.2 GiB, PCI 00:06.0) uuid=1c0ffee0-25fb-4e1b-8623-0123456789ab\n";
    assert_eq!((ran.exits(0).out.as_str(), ran.err.as_str()), ("", line));
}

#[test]
fn only_the_documented_variables_change() {
    let script = "diff <(env | sort) <($TOOL run name=B -- env | sort) | grep -o '^> [A-Z_]*'";
    let changed = [
        "> OCL_ICD_FILENAMES",
        "> OCL_ICD_VENDORS",
        "> OPENCL_LAYERS",
        "> OPENCL_TARGET_CHOSEN",
        "> _",
    ];
    assert_eq!(Sandbox::three_drivers().shell(script).quietly(), changed);
}

#[test]
fn cuda_is_told_of_the_chosen_cards_but_not_of_a_slice() {
    let mut machine = fake::many_gpus(3);
    let gpus = machine["platforms"][0]["devices"].as_array_mut().unwrap();
    gpus.iter_mut().for_each(|gpu| gpu["obeys_cuda"] = json!(true));
    gpus[2]["name"] = json!("NVIDIA A100 MIG 1g.5gb");
    let script = r#"for options in index=1 name=MIG '--all type=gpu'; do
            $TOOL run $options -- sh -c 'echo ${CUDA_VISIBLE_DEVICES-unset}; $PROBE all ""'
        done"#;
    let second = "GPU-00000001-0000-0000-0000-000000000001";
    let expected = [second, "1 0:0", "unset", "1 0:0", "unset", "3 0:0 0:1 0:2"];
    assert_eq!(Sandbox::playing(&machine).shell(script).quietly(), expected);
}

#[test]
fn a_layer_that_was_set_up_by_hand_limits_the_choice() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.set("OPENCL_LAYERS", LIBRARY).set("OPENCL_TARGET_VISIBLE", "index=1,count=2");
    assert_eq!(sandbox.shell("$TOOL run type=gpu -- $SHOW").quietly(), ["Cards: [B]"]);
    assert_eq!(sandbox.shell("$TOOL run position=0:1 -- $SHOW").quietly(), ["Cards: [C]"]);
    sandbox.shell("$TOOL run name=A -- $SHOW").exits(1).complains("OPENCL_TARGET_VISIBLE limits");
}

#[test]
fn an_address_that_several_cards_may_have_is_refused() {
    let ran =
        Sandbox::named("mi300a-four-pci-domains").shell("$TOOL run pci!=0002:02:00.0 -- $SHOW");
    assert_eq!(ran.exits(2).complains("use index=N").out, "");
}
