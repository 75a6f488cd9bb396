//! The zip and the wheel.

use std::fs;
use std::process::Command;

use crate::machine::{Machine, bed, copies_dir, on_windows, wheel};
use crate::support::sandbox::{Ran, tool};

const RUN: [&str; 4] = ["run", "name=B", "--", "linked.exe"];

#[test]
fn the_zip_works_wherever_it_is_unpacked_and_writes_nothing() {
    let machine = Machine::three_drivers();
    let long = ["a long name for a folder"; 8].join("/");
    for folder in ["Program Files (x86)", "it's 100% & more!", "a;b c", "José 日本", &long] {
        let ran = machine.run(machine.unpack_to(folder), &RUN);
        assert_eq!(ran.quietly(), ["devices: B/gpu"], "{folder}");
        assert!(!copies_dir().exists(), "{folder}");
    }
}

#[test]
fn the_files_need_only_windows_own_libraries() {
    const OWN: [&str; 9] = [
        "advapi32",
        "api-ms-win-",
        "bcryptprimitives",
        "kernel32",
        "msvcrt",
        "ntdll",
        "user32",
        "userenv",
        "ws2_32",
    ];
    for file in [
        "opencl-target.exe",
        "opencl_target.dll",
        "opencl_target_proxy.dll",
        "opencl_target_proxy32.dll",
    ] {
        let mut reader = Command::new("llvm-readobj");
        let imports = Ran::of(reader.arg("--coff-imports").arg(tool().with_file_name(file)));
        let names = imports.lines().into_iter().filter_map(|line| line.strip_prefix("  Name: "));
        let names = Vec::from_iter(names.map(str::to_lowercase));
        assert!(names.contains(&"kernel32.dll".into()), "{file}: {names:?}");
        assert!(
            names.iter().all(|it| OWN.iter().any(|own| it.starts_with(own))),
            "{file}: {names:?}"
        );
    }
}

#[test]
fn pip_installs_a_command_that_steers() {
    let mut machine = Machine::three_drivers();
    machine.set("PYTHONPATH", on_windows(&bed("site-packages")));
    let wheel = on_windows(&wheel());
    let install = ["-m", "pip", "install", "--no-index", "--prefix", "env", &wheel];
    let mut python = machine.command(bed("conda/python.exe"));
    Ran::of(python.args(install).stdin(std::process::Stdio::piped())).exits(0);

    let command = machine.path("env/Scripts/opencl-target.exe");
    assert_eq!(machine.run(&command, &RUN).quietly(), ["devices: B/gpu"]);
    let release = fs::read_dir(copies_dir()).unwrap().next().unwrap().unwrap();
    assert_eq!(fs::read_dir(release.path()).unwrap().count(), 2);
}

#[test]
fn the_zip_has_the_manual_and_its_first_steps_work_in_its_folder() {
    let machine = Machine::three_drivers();
    assert!(tool().with_file_name("docs").join("targets.md").exists());
    machine.unpack_to("");
    let note = fs::read_to_string(tool().with_file_name("START-HERE.txt")).unwrap();
    let steps = Vec::from_iter(note.lines().filter(|line| line.starts_with("    ")));
    let script = steps.join("\n").replace(r"C:\path\to\program.exe", "linked.exe");
    machine.batch(&format!("set PATH=\n{script}")).exits(0).prints("FPGA").prints("devices: A/gpu");
}
