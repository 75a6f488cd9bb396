//! How `run` finds, starts and ends a program.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::machine::Machine;

const AWKWARD: [&str; 11] =
    ["a b", "", r#"say "hi""#, r"back\", r#"\""#, "%PATH%", "a;b", "^&|<>", "é日本😀", "*", "--"];

#[test]
fn arguments_arrive_whole() {
    let machine = Machine::three_drivers();
    let ran = machine.launch("name=B", &[&["actor", "arguments"][..], &AWKWARD].concat());
    assert_eq!(ran.quietly(), AWKWARD.map(|argument| format!("[{argument}]")));
}

#[test]
fn a_program_that_splits_its_own_line_gets_it_as_it_was_written() {
    let machine = Machine::three_drivers();
    let ran =
        machine.batch(r#"opencl-target run "name=B, type=gpu" -- cmd /c echo a"b  c"d   "e""#);
    assert_eq!(ran.quietly(), [r#"a"b  c"d   "e""#]);
}

#[test]
fn streams_and_the_whole_status_pass() {
    let machine = Machine::three_drivers();
    fs::write(machine.path("in"), Vec::from_iter(0..=u8::MAX)).unwrap();
    machine.batch("opencl-target run name=B -- actor copy <in >out").exits(0).complains("copied");
    assert_eq!(fs::read(machine.path("out")).unwrap(), fs::read(machine.path("in")).unwrap());

    let command = crate::machine::on_windows(&crate::support::sandbox::tool());
    for status in ["0x7", "0x1234", "0xc0000005"] {
        let run = ["status", &command, "run", "name=B", "--", "actor", "exit", status];
        assert_eq!(machine.run("actor.exe", &run).quietly(), [status]);
    }
}

#[test]
fn the_program_decides_what_ctrl_c_means() {
    Machine::three_drivers().in_console("opencl-target run name=B -- actor interrupt").exits(41);
}

#[test]
fn ending_run_ends_the_program_and_its_children() {
    let machine = Machine::three_drivers();
    let mut command = machine.command("opencl-target");
    command.args(["run", "name=B", "--", "cmd", "/c", "actor sleep 20000"]);
    let mut run = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "asleep");
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(lines.next(), None);
}

#[test]
fn what_a_launcher_leaves_running_lives_on() {
    let machine = Machine::three_drivers();
    let ran = machine.launch("name=B", &["actor", "leave", "actor.exe", "sleep", "1000"]);
    assert_eq!(ran.quietly(), ["asleep", "awake"]);
}

#[test]
fn programs_are_found_as_cmd_finds_them() {
    let machine = Machine::three_drivers();
    fs::create_dir(machine.path("bin")).unwrap();
    for (file, word) in [("bin/both.cmd", "path"), ("both.bat", "here"), ("bin/far.cmd", "far")] {
        fs::write(machine.path(file), format!("@echo {word}\r\n")).unwrap();
    }
    // Tools from Unix put a shell script beside their batch file.
    fs::write(machine.path("bin/far"), "#!/bin/sh\n").unwrap();
    let ran = machine.batch(
        "set PATH=%CD%\\bin;%PATH%
        opencl-target run name=B -- both
        opencl-target run name=B -- far
        opencl-target run name=B -- bin/both
        set NoDefaultCurrentDirectoryInExePath=1
        opencl-target run name=B -- both",
    );
    assert_eq!(ran.quietly(), ["here", "far", "path", "path"]);
    machine.launch("name=B", &["absent"]).exits(127).complains("cannot run absent");
    machine.launch("name=B", &["bin"]).exits(126).complains("cannot run bin");
}

#[test]
fn a_batch_file_is_steered_and_its_arguments_stay_text() {
    let machine = Machine::three_drivers();
    let script = "@linked.exe\r\n@actor arguments %*\r\n@exit /b 9\r\n";
    fs::write(machine.path("my job.cmd"), script).unwrap();
    let ran = machine.launch("name=B", &["my job", "a b", "x&echo y", "a;b", "é"]);
    assert_eq!(ran.exits(9).out, "devices: B/gpu\n[a b]\n[x&echo y]\n[a;b]\n[é]\n");

    assert_eq!(machine.launch("name=B", &["my job", "a\nb"]).exits(126).out, "");
    fs::write(machine.path("%OS%.cmd"), script).unwrap();
    machine.launch("name=B", &["%OS%.cmd"]).exits(126).complains("as a variable");
}

#[test]
fn programs_and_drivers_may_lie_anywhere() {
    let machine = Machine::new();
    let folder = "a b'%OS%;é";
    fs::create_dir(machine.path(folder)).unwrap();
    machine.install(&format!("{folder}/gpus"), &crate::support::fake::cards(&["A", "B"]));
    let program = format!("{folder}/日本.exe");
    fs::copy(machine.path("linked.exe"), machine.path(&program)).unwrap();
    assert_eq!(machine.launch("name=B", &[&program]).quietly(), ["devices: B/gpu"]);
}

#[test]
fn a_program_with_a_window_outlives_run_and_its_console() {
    let machine = Machine::three_drivers();
    let mut command = machine.command("opencl-target");
    command.args(["run", "name=B", "windowed", "sleep", "1000"]);
    let mut run = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "asleep");
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(lines.next().unwrap(), "awake");

    fs::write(machine.path("opens-a-window.cmd"), "@linked.exe\r\n@windowed sleep 4000\r\n")
        .unwrap();
    let ran = machine.run("actor.exe", &["close", "opencl-target run name=B opens-a-window.cmd"]);
    assert_eq!(ran.lines(), ["devices: B/gpu", "asleep", "awake"]);
}

#[test]
fn the_requested_window_state_is_passed_on() {
    let ran = Machine::three_drivers()
        .run("actor.exe", &["minimised", "opencl-target run name=B windowed window"]);
    assert_eq!(ran.quietly(), ["7"]);
}

#[test]
fn a_batch_file_gets_a_trailing_backslash_as_it_was() {
    // A percent sign cannot be tried, since Wine's cmd expands a batch file's arguments again.
    let machine = Machine::three_drivers();
    fs::write(machine.path("job.cmd"), "@linked.exe\r\n@echo [%~1] [%~2]\r\n").unwrap();
    let ran = machine.launch("name=B", &["job", r"C:\out\", r"C:\a b\"]);
    assert_eq!(ran.quietly(), ["devices: B/gpu", r"[C:\out\] [C:\a b\]"]);
}

#[test]
fn a_file_that_is_no_program_is_explained_in_whole_words() {
    let machine = Machine::three_drivers();
    fs::write(machine.path("broken.exe"), "MZ and nothing else").unwrap();
    machine.register(&machine.path("32-bit-driver.dll"));
    let said = machine.launch("name=B", &["broken.exe"]).exits(126).err.clone()
        + &machine.tool(&["list"]).out;
    assert!(said.contains("cannot run broken.exe") && !said.contains("%1"), "{said}");
}

#[test]
fn the_recipe_for_a_shortcut() {
    let machine = Machine::three_drivers();
    let target =
        crate::support::manual::recipe("docs/windows.md", "## Always start a program on one card");
    let arguments = target.trim().split_once(".exe ").unwrap().1;
    let (start, _) = arguments.rsplit_once(" \"").unwrap();
    let arguments =
        format!("{start} \"{}\"", crate::machine::on_windows(&machine.path("my app.cmd")));
    fs::write(
        machine.path("my app.cmd"),
        "@cd /d %~dp0\r\n@linked.exe >new\r\n@ren new seen\r\n@exit\r\n",
    )
    .unwrap();
    let script = format!(
        "Set link = CreateObject(\"WScript.Shell\").CreateShortcut(\"app.lnk\")\r\n\
         link.TargetPath = \"{}\"\r\nlink.Arguments = \"{}\"\r\nlink.Save\r\n",
        crate::machine::on_windows(&crate::support::sandbox::tool()),
        arguments.replace('"', "\"\"")
    );
    fs::write(machine.path("make.vbs"), script).unwrap();
    machine.batch("cscript make.vbs\nstart /wait app.lnk\nactor sleep 3000").exits(0);
    assert_eq!(fs::read_to_string(machine.path("seen")).unwrap().trim(), "devices: A/gpu");
}
