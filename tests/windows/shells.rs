//! `env` in Windows's own PowerShell 7, and in Wine's cmd.

use std::fs;

use crate::machine::{EVERY_DEVICE, Machine, bed, on_windows, one_device};
use crate::support::sandbox::Ran;

/// A value that would run a command in either shell, if it were not kept as text.
const TRAP: &str = "x'; $(ni hit) & echo >hit | ^";

/// PowerShell needs a console, so the script's output goes to a file.
fn powershell(machine: &Machine, script: &str) -> Vec<String> {
    let encoding = "[Console]::OutputEncoding = [Text.Encoding]::UTF8";
    fs::write(machine.path("test.ps1"), format!("{encoding}; & {{\n{script}\n}} > out")).unwrap();
    let shell = bed("conda/powershell/pwsh.exe");
    let options = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File test.ps1";
    machine.in_console(&format!("{} {options}", shell.display())).exits(0);
    fs::read_to_string(machine.path("out")).unwrap().lines().map(String::from).collect()
}

/// Runs a batch file in which `call :env` evaluates our output, as the manual says to.
fn cmd(machine: &Machine, script: &str) -> Ran {
    let env = "opencl-target env --shell cmd %1 >steer.cmd\ncall steer.cmd";
    machine.batch(&format!("{script}\nexit /b\n:env\n{env}"))
}

#[test]
fn powershell_is_steered_steered_again_and_restored() {
    let script = r"
        $before = dir env: | Out-String
        opencl-target env name=B | Invoke-Expression; .\linked.exe
        opencl-target env type=cpu | Invoke-Expression; .\linked.exe
        opencl-target env --undo | Invoke-Expression; .\linked.exe
        $before -ceq (dir env: | Out-String)
        opencl-target run 'name=C, type=gpu' -- linked.exe";
    assert_eq!(
        powershell(&Machine::three_drivers(), script),
        ["devices: B/gpu", "devices: CPU/other", EVERY_DEVICE, "True", "devices: C/gpu"]
    );
}

#[test]
fn a_failed_env_stops_powershell_and_hides_every_device() {
    let script = r"
        try { opencl-target env name=Absent | Invoke-Expression; 'went on' } catch { 'stopped' }
        .\linked.exe";
    assert_eq!(powershell(&Machine::three_drivers(), script), ["stopped", "devices:"]);
}

#[test]
fn names_paths_and_saved_values_stay_text_in_powershell() {
    let mut machine = Machine::new();
    machine.install("it's $(ni hit)", &one_device(TRAP, TRAP, "gpu"));
    let value = format!("{TRAP} \u{2019}; ni hit; \u{2018} \"é😀 %OS%");
    machine.set("OPENCL_TARGET", &value);
    let command = on_windows(&machine.unpack_to("$(ni hit) 'x'")).replace('\'', "''");
    let script = format!(
        r"& '{command}' env type=gpu | Invoke-Expression; .\linked.exe
        .\actor.exe variable OPENCL_TARGET
        opencl-target env --undo | Invoke-Expression; .\actor.exe variable OPENCL_TARGET"
    );
    let expected = [format!("devices: {TRAP}/gpu"), "[unset]".into(), format!("[{value}]")];
    assert_eq!(powershell(&machine, &script), expected);
    assert!(!machine.path("hit").exists());
}

#[test]
fn cmd_is_steered_and_restored() {
    let script = "set >before
        call :env \"name=B\"
        linked.exe
        call :env --undo
        linked.exe
        set >after";
    let machine = Machine::three_drivers();
    assert_eq!(cmd(&machine, script).quietly(), ["devices: B/gpu", EVERY_DEVICE]);
    let variables = |file| {
        let text = fs::read_to_string(machine.path(file)).unwrap();
        text.lines().map(String::from).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(variables("before"), variables("after"));
}

#[test]
fn a_failed_env_fails_in_cmd_and_hides_every_device() {
    let script = "call :env \"name=Absent\"\nif errorlevel 1 echo failed\nlinked.exe";
    assert_eq!(cmd(&Machine::three_drivers(), script).lines(), ["failed", "devices:"]);
}

#[test]
fn names_and_saved_values_stay_text_in_cmd_or_are_refused() {
    let mut machine = Machine::new();
    machine.install("a & b", &one_device(TRAP, TRAP, "gpu"));
    machine.set("OPENCL_TARGET", TRAP);
    let script =
        "call :env \"type=gpu\"\nlinked.exe\ncall :env --undo\nactor variable OPENCL_TARGET";
    let expected = [format!("devices: {TRAP}/gpu"), format!("[{TRAP}]")];
    assert_eq!(cmd(&machine, script).quietly(), expected);

    machine.set("OPENCL_TARGET", "\" & echo >hit & \"");
    let ran = cmd(&machine, "call :env \"type=gpu\"\nlinked.exe");
    assert_eq!(ran.complains("use PowerShell").lines(), ["devices:"]);
    assert!(!machine.path("hit").exists());
}

#[test]
fn in_powershell_the_program_needs_no_dashes_even_through_a_function() {
    let script = r"
        function on-card { opencl-target run @args }
        opencl-target run name=B actor.exe arguments -c:v x
        on-card name=C linked.exe
        $env:OPENCL_TARGET = 'index=1'; opencl-target run 'type=gpu; $OPENCL_TARGET' linked.exe";
    let expected = ["[-c:v]", "[x]", "devices: C/gpu", "devices: B/gpu"];
    assert_eq!(powershell(&Machine::three_drivers(), script), expected);
}

#[test]
fn the_help_and_the_default_syntax_are_for_the_shell_in_use() {
    let mut machine = Machine::three_drivers();
    // In each shell, the help's own line for the CPU is run.
    let from_help = r"(opencl-target --help | sls 'env type=cpu').Line | iex; .\linked.exe";
    assert_eq!(powershell(&machine, from_help), ["devices: CPU/other"]);
    let help = machine.batch("opencl-target --help").out;
    let line = help.lines().find(|line| line.contains("cmd type=cpu")).unwrap();
    assert_eq!(machine.batch(&format!("{line}\nlinked.exe")).lines(), ["devices: CPU/other"]);

    machine.set("MSYSTEM", "MINGW64");
    machine.tool(&["--help"]).prints(r#"eval "$(opencl-target env type=cpu)""#);
    machine.tool(&["env", "type=cpu"]).exits(0).prints("export OPENCL_TARGET_CHOSEN=");
    assert_eq!(powershell(&machine, from_help), ["devices: CPU/other"]);
}

#[test]
fn list_shows_every_device_where_programs_would_see_them() {
    let mut machine = Machine::three_drivers();
    let command = machine.unpack_to("tool");
    let settings = machine.run(&command, &["env", "--shell", "cmd", "name=B"]).out;
    for setting in settings.lines() {
        let (name, value) =
            setting["set \"".len()..].trim_end_matches('"').split_once('=').unwrap();
        if !value.is_empty() {
            machine.set(name, value);
        }
    }
    assert!(!machine.tool(&["list"]).prints("This list is limited").out.contains("FPGA"));
    machine.set("TEST_ELEVATED", "1");
    machine.tool(&["list"]).prints("FPGA").prints("not in force, since loaders ignore");
    machine.unset("TEST_ELEVATED");
    fs::remove_dir_all(machine.path("tool")).unwrap();
    assert_eq!(machine.run("linked.exe", &[]).lines(), [EVERY_DEVICE]);
    machine
        .tool(&["list"])
        .prints("FPGA")
        .prints("not in force, since the proxy driver's file is gone");
}
