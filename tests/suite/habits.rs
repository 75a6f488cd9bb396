//! `run` and `env` as people really type them. No habit may lose the choice in silence.

use serde_json::json;

use crate::support::fake::{self, device, of, platform};
use crate::support::manual::{recipe, sorted, workstation};
use crate::support::peers::cuda_loader;
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::LIBRARY;

#[test]
fn the_dashes_are_optional_and_the_rest_is_the_programs() {
    let sandbox = Sandbox::three_drivers();
    let script = r#"printf '#!/bin/sh\n$SHOW; echo "$@"' >program; chmod +x program
        $TOOL run name=B ./program -c:v --all -- --help
        $TOOL run --wait 0 type=gpu --as cpu --all ./program -v
        OPENCL_TARGET=name=C $TOOL run -- ./program name=A"#;
    let expected =
        ["Cards: [B]", "-c:v --all -- --help", "Cards: [A] [B] [C]", "-v", "Cards: [C]", "name=A"];
    assert_eq!(sandbox.shell(script).quietly(), expected);
    sandbox.tool(&["run", "name=B", "--verbos", "true"]).exits(2).complains("--verbos");
    sandbox.tool(&["run", "type=gpu", "index=1", "--", "true"]).exits(127).complains("index=1");
}

#[test]
fn a_program_that_hands_its_work_elsewhere_is_refused_and_the_turned_line_works() {
    let sandbox = workstation();
    for program in ["ssh", "sudo", "doas", "pkexec", "docker", "podman", "flatpak", "systemd-run"] {
        sandbox.tool(&["run", "type=gpu", program, "job"]).exits(3).complains("Put it first");
    }
    let script = r#"export TMUX_TMPDIR=$PWD; tmux new -d sleep 100; trap 'tmux kill-server' EXIT
        opencl-target run 'name=G2, index=free' tmux new -d './program >seen' 2>said; echo $?
        eval "$(sed -n 2p said)"; until_true '[ -s seen ]'; cat seen
        opencl-target run name=G1 env tmux -V | cut -c 1-4"#;
    assert_eq!(sandbox.shell(script).quietly(), ["3", "Cards: [G2]", "tmux"]);
}

#[test]
fn index_rank_is_refused_around_a_launcher_and_the_turned_line_works() {
    // These are set in the shell of `srun --pty sh`.
    let mut sandbox = workstation();
    sandbox.set("SLURM_LOCALID", "0").set("SLURM_STEP_ID", "0").set("SLURM_STEP_NUM_TASKS", "1");
    let script = r#"opencl-target run type=gpu,index=rank mpirun -n 4 ./program 2>said
        [ $? = 2 ] && eval "$(tail -n 1 said)""#;
    let expected = [0, 1, 2, 3].map(|card| format!("Cards: [G{card}]"));
    assert_eq!(sorted(&sandbox.shell(script)), expected);
}

#[test]
fn an_env_for_one_device_cannot_put_every_rank_on_it() {
    let sandbox = workstation();
    let after = |env: &str, ranks: u8, target: &str| {
        sandbox.shell(&format!(
            r#"eval "$(opencl-target env {env})"; mpirun -n {ranks} opencl-target run {target},index=rank ./program"#
        ))
    };
    let ran = after("type=gpu", 4, "type=gpu");
    assert_eq!(ran.exits(2).complains(r#"eval "$(opencl-target env --undo)""#).out, "");
    // In each of these, the ranks would share no less without the `env`.
    assert_eq!(after("name=G2", 1, "type=gpu").lines(), ["Cards: [G2]"]);
    assert_eq!(after("type=cpu", 2, "type=cpu").lines(), ["Host: [CPU]"; 2]);
    assert_eq!(sorted(&after("--all type=gpu", 2, "type=gpu")), ["Cards: [G0]", "Cards: [G1]"]);
    let chosen = "opencl-target run name=G3 mpirun -n 2 opencl-target run index=rank ./program";
    assert_eq!(sandbox.shell(chosen).lines(), ["Cards: [G3]"; 2]);
}

#[test]
fn a_launcher_that_gives_no_local_rank_is_an_error_in_the_library_too() {
    let mut sandbox = Sandbox::playing(&fake::cards(&["A", "B"]));
    let ran =
        sandbox.probe(&["find index=rank", "set PMI_RANK=1", "find index=rank", "str index=rank"]);
    assert_eq!(ran.complains("Set LOCAL_RANK").lines(), ["0:0", "CL_INVALID_VALUE none", "none"]);
    sandbox
        .set("PMI_RANK", "1")
        .tool(&["run", "index=rank", "true"])
        .exits(2)
        .complains("PMI_RANK");
    assert_eq!(sandbox.set("MPI_LOCALRANKID", "1").probe(&["find index=rank"]).quietly(), ["0:1"]);
}

#[test]
fn pyopencls_numbers_into_the_old_list_are_reset() {
    let mut sandbox = Sandbox::real(&["pocl", "oclgrind"]);
    sandbox.set("PYOPENCL_CTX", "1:0").set("PYOPENCL_TEST", "1:0");
    let script = r#"$TOOL run --all type=any /usr/bin/python3 -c "$CHOOSE"
        eval "$($TOOL env type=cpu)"; echo ${PYOPENCL_TEST-unset}
        eval "$($TOOL env --undo)"; echo $PYOPENCL_CTX $PYOPENCL_TEST"#;
    let choose = "import pyopencl; print(pyopencl.create_some_context(False).devices[0].name[:7])";
    assert_eq!(
        sandbox.set("CHOOSE", choose).shell(script).quietly(),
        ["pthread", "unset", "1:0 1:0"]
    );
}

#[test]
fn a_misspelt_vendor_is_an_error_unless_a_device_has_it() {
    let sandbox = Sandbox::named("h100-behind-pocl");
    for target in
        ["vendor!=nvida", "vendor!=\"Nivdia\"", "vendor=intell | type=cpu", "vendor!=amdd;"]
    {
        let ran = sandbox.probe(&[&format!("find {target}"), "error"]);
        assert!(ran.prints("did you mean").out.starts_with("CL_INVALID_VALUE none"), "{target}");
        sandbox.tool(&["run", target, "true"]).exits(2).complains("did you mean");
    }
    let others = ["find vendor=nvidi", "find vendor!=amd", "find vendor=xilin | type=cpu"];
    assert_eq!(sandbox.probe(&others).quietly(), ["1:0", "1:0", "0:0"]);
    let arm =
        Sandbox::playing(&of(&[platform("", &[device("", "gpu", json!({"vendor": "AMX"}))])]));
    assert_eq!(arm.probe(&["find vendor=amx"]).quietly(), ["0:0"]);
}

#[test]
fn a_hint_can_be_pasted_and_selects_what_was_meant() {
    let laptop = "windows-laptop-amd-igpu-nvidia-dgpu";
    for (machine, typed, hint, meant) in [
        (laptop, "amd", "vendor=amd,type=gpu", "0:0"),
        (laptop, "ryzen", "name=ryzen", "2:0"),
        (laptop, "3050", "name=3050", "1:0"),
        (laptop, "RTX 3050", "\"name=RTX 3050\"", "1:0"),
        (laptop, "RTX3050", "name=3050", "1:0"),
        (laptop, "name=RTX3050, memory>=2GB", "\"name=3050, memory>=2GB\"", "1:0"),
        ("egpu-arc-pro-b70", "name=Arc B70", "name=B70", "0:0"),
        ("rtx5090-pro6000-maxq-uhd770", "name=RTX6000", "name=6000", "0:1"),
    ] {
        let sandbox = Sandbox::named(machine);
        let said = sandbox.tool(&["which", typed]).err;
        assert!(
            said.contains(&format!("Try {hint},")) || said.contains(&format!("Write {hint} ")),
            "{said}"
        );
        assert!(sandbox.shell(&format!("$TOOL which {hint}")).quietly()[0].starts_with(meant));
    }
    // Where the maker's only device is its CPU, the hint does not lead there.
    let ran = Sandbox::named("pocl-0-14-threadripper").tool(&["which", "amd"]);
    ran.complains("it is vendor=amd,type=gpu, which no device here matches");
}

#[test]
fn the_advice_to_undo_is_a_line_that_the_shell_in_use_can_run() {
    for (shell, steer) in [
        ("bash", r#"eval "$(opencl-target env type=cpu)""#),
        ("fish", "opencl-target env --shell fish type=cpu | source"),
        ("tcsh", r#"eval "`opencl-target env --shell csh type=cpu`""#),
    ] {
        let sandbox = workstation();
        let lines = "opencl-target list >listed\nsed -n 's/^or undo the settings: //p' listed >undo\n\
                     ./program\nsource undo\n./program\n";
        std::fs::write(sandbox.path("script"), format!("{steer}\n{lines}")).unwrap();
        let ran = sandbox.shell(&format!("{shell} script"));
        assert_eq!((ran.quietly()[0], ran.lines().len()), ("Host: [CPU]", 3), "{shell}");
    }
}

#[test]
fn a_universal_variable_of_fish_does_not_reach_the_program() {
    let script = "set -Ux OPENCL_TARGET index=1
        $TOOL env --shell fish | source; $PROBE env '' describe 99
        $TOOL env --shell fish --undo | source; echo $OPENCL_TARGET
        fish -c 'set -qU OPENCL_TARGET; and echo kept'";
    let ran = Sandbox::three_drivers().set("SCRIPT", script).shell(r#"fish -c "$SCRIPT""#);
    assert!(
        ran.quietly()[1].contains("B (dgpu") && ran.lines()[2..] == ["index=1", "kept"],
        "{ran:?}"
    );
}

#[test]
fn a_drivers_switch_that_was_given_only_to_env_stays_until_it_is_undone() {
    for (shell, (before, after)) in
        [("bash", ("eval \"$(", ")\"")), ("fish", ("", " | source")), ("tcsh", ("eval \"`", "`\""))]
    {
        for (own, expected) in [("", "none"), ("RUSTICL_ENABLE=iris", "iris")] {
            let mut sandbox = Sandbox::real(&["pocl", "rusticl"]);
            let env = |words| format!("{before}env {words} --shell {shell}{after}\n");
            let one_off = env("RUSTICL_ENABLE=llvmpipe $TOOL env platform=rusticl");
            let script = [
                &one_off,
                &one_off,
                "$SHOW\n",
                &env("$TOOL env --undo"),
                "printenv RUSTICL_ENABLE || echo none\n",
            ];
            std::fs::write(sandbox.path("script"), script.concat()).unwrap();
            let ran = sandbox.unset("RUSTICL_ENABLE").shell(&format!("{own} {shell} script"));
            assert!(
                ran.quietly()[0].starts_with("rusticl: [llvmpipe") && ran.lines()[1] == expected,
                "{ran:?}"
            );
        }
    }
}

#[test]
fn list_shows_what_programs_see_where_a_choice_has_lapsed() {
    let mut sandbox = Sandbox::three_drivers();
    let steer = r#"mkdir -p own; cp $TOOL ${TOOL%/*}/*proxy.so own; eval "$(own/opencl-target env name=B)""#;
    let both =
        "$SHOW | grep -o '\\[' | wc -l; $TOOL list | grep -c '^[0-9]'; $TOOL list | grep force";
    let ran = sandbox.shell(&format!("{steer}; rm own/*.so; {both}"));
    assert_eq!(ran.prints("file is gone. Programs see no device").lines()[0], "0");

    sandbox.use_loader(&cuda_loader()).set("LAYER", LIBRARY);
    let reset = format!("{steer}; export OCL_ICD_VENDORS=$PWD/vendors/; unset OCL_ICD_FILENAMES");
    for lapsed in [&reset, "export OPENCL_LAYERS=$LAYER OPENCL_TARGET_VISIBLE=name=B"] {
        let ran = sandbox.shell(&format!("{lapsed}; {both}"));
        assert_eq!(
            ran.prints("ignores layers. Programs see every device").lines()[..2],
            ["5", "5"]
        );
    }
}

#[test]
fn no_program_loads_a_file_that_a_stranger_could_have_changed() {
    let mut sandbox = Sandbox::three_drivers();
    let script = include_str!("../scripts/habits/a_proxy_that_a_stranger_could_change.sh");
    let expected = ["Cards: [B] nearby", "6 Cards: [B] own copy", "Cards: [B] nearby"];
    assert_eq!(sandbox.shell_as_root(script).quietly(), expected);

    sandbox = Sandbox::three_drivers();
    sandbox.add_fake("own", &of(&[platform("Own", &[device("CPU", "cpu", json!({}))])]));
    sandbox.set("OPENCL_VENDOR_PATH", sandbox.path("vendors")).unset("OCL_ICD_VENDORS");
    let script = include_str!("../scripts/habits/a_driver_that_a_stranger_could_change.sh");
    let (own, host) = ("Own: [CPU]", "Host: [CPU]");
    assert_eq!(sandbox.shell_as_root(script).quietly(), [own, host, host, host, own, own]);
}

#[test]
fn a_probe_that_cannot_start_is_not_blamed_on_its_driver() {
    let mut sandbox =
        Sandbox::playing(&of(&[platform("Host", &[device("CPU", "cpu", json!({}))])]));
    sandbox.add_fake("libnvidia-opencl", &fake::cards(&["A"]));
    let ran = sandbox
        .unset("FAKE_LOG")
        .shell_as_root(include_str!("../scripts/habits/a_process_limit.sh"));
    assert_eq!(ran.lines(), ["Cards: [A]", "status 3", " cannot start a process to ask a driver"]);
}

#[test]
fn the_recipes_for_a_desktop_file_for_tmux_and_for_nohup() {
    let sandbox = workstation();
    let steering = |heading| recipe("docs/steering.md", heading);
    std::fs::write(
        sandbox.path("darktable.desktop"),
        steering("## Always start a program on one card"),
    )
    .unwrap();
    let script = r#"printf '#!/bin/sh\n%s/program >%s/seen' $PWD $PWD >bin/darktable; chmod +x bin/darktable
        desktop-file-validate darktable.desktop; gio launch darktable.desktop; until_true '[ -s seen ]'; cat seen"#;
    assert_eq!(sandbox.shell(script).quietly(), ["Cards: [G0]"]);

    let job = r#"printf '#!/bin/sh\n./program >>cards; until [ -e end ]; do sleep 0.1; done' >job; export TMUX_TMPDIR=$PWD"#;
    let recipe = steering("## tmux and nohup");
    let ran = sandbox.shell(&format!(
        "{job}\n{recipe}until_true '[ $(cat cards | wc -l) = 2 ]'; touch end; cat cards"
    ));
    assert_eq!(sorted(&ran), ["Cards: [G0]", "Cards: [G1]"]);
}

#[test]
#[ignore = "make test-systems runs it"]
fn the_recipe_for_flatpak() {
    let sandbox = workstation();
    let script = include_str!("../scripts/habits/a_flatpak_application.sh");
    let ran = sandbox.shell_as_root(&[script, &recipe("docs/steering.md", "## Flatpak")].concat());
    assert_eq!(ran.lines(), ["Cards: [G0] [G1] [G2] [G3]", "Cards: [G0]"]);
}
