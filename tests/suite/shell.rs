//! `opencl-target env`.

use crate::support::fake;
use crate::support::sandbox::{Sandbox, tool};
use crate::support::toolchain::shared_object;

#[test]
fn a_second_env_chooses_afresh_and_undo_restores_everything() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.set("OPENCL_TARGET", "it's mine").set("OCL_ICD_FILENAMES", "");
    let script = include_str!("../scripts/shell/a_second_env_chooses_afresh_and_undo.sh");
    let expected = ["Cards: [B]", "unset", "Host: [CPU]", "Cards: [A] [B] [C]", "it's mine"];
    assert_eq!(sandbox.shell(script).quietly(), expected);
}

#[test]
fn env_inside_run_stays_inside() {
    let script = r#"eval "$($TOOL env --all type=gpu)"
        $TOOL run name=B -- sh -c 'eval "$($TOOL env --undo)"; $SHOW; $TOOL env type=cpu'"#;
    Sandbox::three_drivers().shell(script).exits(1).prints("Cards: [B]\n");
}

/// Each shell, how it evaluates `env ARGUMENTS`, and how it tells that this failed.
const SHELLS: [(&str, &str, &str); 5] = [
    ("sh", r#"eval "$($TOOL env ARGUMENTS)""#, "echo $?"),
    ("bash", r#"eval "$($TOOL env ARGUMENTS)""#, "echo $?"),
    ("fish", "$TOOL env --shell fish ARGUMENTS | source", "echo $status"),
    ("fish", "eval ($TOOL env --shell fish ARGUMENTS)", "echo $status"),
    ("tcsh", r#"eval "`$TOOL env --shell csh ARGUMENTS`""#, "echo $status"),
];

/// Runs `lines` in a shell. A line that starts with `env ` is evaluated.
fn run_in(
    sandbox: &Sandbox,
    shell: &str,
    evaluate: &str,
    lines: &[&str],
) -> crate::support::sandbox::Ran {
    let lines = lines.iter().map(|line| match line.strip_prefix("env ") {
        Some(arguments) => evaluate.replace("ARGUMENTS", arguments) + "\n",
        None => format!("{line}\n"),
    });
    std::fs::write(sandbox.path("script"), lines.collect::<String>()).unwrap();
    sandbox.shell(&format!("{shell} script"))
}

#[test]
fn every_shell_applies_and_undoes_it_whatever_a_path_or_value_holds() {
    for (shell, evaluate, status) in SHELLS {
        let awkward = "a  b'c\"$(touch pwned)`touch pwned`\\;!x*\t{,}[é]~#&\\";
        let mut sandbox = Sandbox::three_drivers();
        // Both the proxy's path and a driver's are awkward.
        sandbox.add_fake(awkward, &fake::cards(&["Odd"]));
        let value = if shell == "tcsh" { awkward.to_owned() } else { format!("{awkward}\n.") };
        sandbox.set("AWKWARD", awkward).set("OPENCL_TARGET", &value).set("LC_ALL", "C.UTF-8");
        let copy = r#"mkdir "$AWKWARD"; cp $TOOL ${TOOL%/*}/*proxy.so "$AWKWARD"
            ln -s "$AWKWARD/opencl-target" tool"#;
        sandbox.shell(copy).exits(0);
        let snapshot = "sh -c 'printenv -0 | grep -z -E \"^(OCL|OPENCL)_\" | sort -z | cksum'";
        let lines =
            [snapshot, "env name=Odd", status, "$SHOW", "env name=B", "$SHOW", "env --undo"];
        let lines = [&lines[..], &[status, snapshot]].concat();
        let ran = run_in(&sandbox, shell, &evaluate.replace("$TOOL", "./tool"), &lines);
        let before = ran.quietly()[0];
        assert_eq!(ran.lines()[1..], ["0", "Cards: [Odd]", "Cards: [B]", "0", before], "{shell}");
        assert!(!sandbox.path("pwned").exists());
    }
}

#[test]
fn a_failed_env_fails_in_every_shell_and_leaves_it_no_device() {
    for (shell, evaluate, status) in SHELLS {
        for bad in ["type=custom", "tpye=gpu", "index=free", "--as tpu type=cpu", ""] {
            let failing = format!("env {bad}");
            let lines = ["env name=A", &failing, status, "$SHOW", "env name=B", "$SHOW"];
            let ran = run_in(&Sandbox::three_drivers(), shell, evaluate, &lines);
            let expected = ["1", "platforms: error -1001", "Cards: [B]"];
            assert_eq!(ran.complains("env` failed").lines(), expected, "{shell}: {bad}");
        }
    }
    let mut sandbox = Sandbox::three_drivers();
    sandbox.tool(&["env", "type=custom"]).exits(1);
    sandbox.tool(&["env", "--shell", "nu", "type=cpu"]).exits(2).complains("posix, fish, csh");
    let on_a_terminal = format!("{} env type=custom", tool().display());
    let ran = sandbox.run("script", &["-qc", &on_a_terminal, "/dev/null"]);
    assert!(!ran.prints("no device matches").out.contains("export"));
    let ran = sandbox.set("OPENCL_TARGET", "a\nb").tool(&["env", "--shell=csh", "type=cpu"]);
    ran.exits(2).complains("newline").prints("false;");
}

#[test]
fn with_no_target_it_uses_the_variable_as_the_user_last_set_it() {
    let script = include_str!("../scripts/shell/with_no_target_it_uses_the_variable.sh");
    let expected = ["Cards: [B]", "Cards: [B]", "Cards: [C]"];
    assert_eq!(Sandbox::three_drivers().shell(script).quietly(), expected);
}

#[test]
fn a_layer_that_is_added_after_env_stays() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.set("LAYER", shared_object("other_layer", &["tests/c/other_layer.c"]));
    let script = r#"eval "$($TOOL env name=A)"; export OPENCL_LAYERS=$LAYER; $SHOW
        eval "$($TOOL env name=B)"; $SHOW
        eval "$($TOOL env --undo)"; [ $OPENCL_LAYERS = $LAYER ]"#;
    let expected = ["other layer", "Cards: [A]", "other layer", "Cards: [B]"];
    assert_eq!(sandbox.shell(script).quietly(), expected);
}

#[test]
fn cards_that_a_scheduler_gives_after_env_are_the_new_base() {
    let mut machine = fake::many_gpus(3);
    let gpus = machine["platforms"][0]["devices"].as_array_mut().unwrap();
    gpus.iter_mut().for_each(|gpu| gpu["obeys_cuda"] = true.into());
    let third = "GPU-00000002-0000-0000-0000-000000000001";
    let script = r#"eval "$($TOOL env type=gpu)"; export CUDA_VISIBLE_DEVICES=$THIRD
        eval "$($TOOL env type=gpu)"; $PROBE find '' describe 200 | grep -o 'PCI [0-9]*'
        eval "$($TOOL env --undo)"; echo $CUDA_VISIBLE_DEVICES"#;
    assert_eq!(
        Sandbox::playing(&machine).set("THIRD", third).shell(script).quietly(),
        ["PCI 03", third]
    );
}

#[test]
fn a_steered_list_says_how_to_see_the_rest() {
    let sandbox = Sandbox::three_drivers();
    let ran = sandbox.shell(r#"eval "$($TOOL env name=B)"; $TOOL list; $TOOL list --json"#);
    ran.prints("list is limited")
        .prints("env --undo")
        .prints(r#""limited_by": "OPENCL_TARGET_CHOSEN""#);
    assert!(!sandbox.tool(&["list"]).out.contains("limited"));
}
