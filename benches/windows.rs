//! `make bench-windows`: launches under Wine, beside a driver that takes 200 ms to start.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/windows/machine.rs"]
mod machine;
#[allow(dead_code, reason = "the benchmarks for Linux use the rest")]
#[path = "speed/race.rs"]
mod race;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;

use machine::{Machine, bed, faulty, on_windows, one_device};
use race::race;

const TARGET: &str = "type=cpu";
const PROCESSES: usize = 50;

fn main() {
    let machine = Machine::new();
    let fake = machine.put_driver("host", &one_device("Host", "CPU", "cpu"));
    compare(&machine, "a fake CPU driver", &fake);
    compare(&machine, "Intel's CPU driver", &bed("intel/intelocl64.dll"));
}

fn compare(machine: &Machine, title: &str, own: &Path) {
    // The command knows that a driver of NVIDIA's name offers no CPU. Any other has to be asked.
    let [known, unknown] =
        ["nvopencl64", "slow"].map(|name| machine.put_driver(name, &faulty("stall 200")));
    let command = |drivers: &[&Path], words: &[&str]| {
        machine.uninstall_drivers();
        drivers.iter().for_each(|driver| machine.register(driver));
        let mut command = machine.command(words[0]);
        command.args(&words[1..]).env_remove("FAKE_LOG");
        command
    };
    let program = on_windows(&machine.path("linked.exe"));
    let run = ["opencl-target", "run", TARGET, "--"];
    let run_once = [&run[..], &[&program]].concat();

    let settings = settings(command(&[own, &unknown], &["opencl-target", "env", TARGET]));
    let after_env = || {
        let mut command = command(&[own, &unknown], &[&program]);
        command.envs(settings.clone());
        command
    };
    race(
        &format!("One process on {title}"),
        &[
            ("its own driver alone", &|| command(&[own], &[&program])),
            ("no tool", &|| command(&[own, &unknown], &[&program])),
            ("after env", &after_env),
            ("run, slow driver known by name", &|| command(&[own, &known], &run_once)),
            ("run, slow driver asked", &|| command(&[own, &unknown], &run_once)),
        ],
    );

    let script = format!("for /l %i in (1,1,{PROCESSES}) do @{program}");
    let many = ["cmd", "/c", &script];
    race(
        &format!("{PROCESSES} processes on {title}"),
        &[
            ("their own driver alone", &|| command(&[own], &many)),
            ("under one run", &|| command(&[own, &known], &[&run[..], &many].concat())),
        ],
    );
}

/// The variables that `env` sets.
fn settings(mut env: Command) -> Vec<(String, String)> {
    let ran = support::sandbox::Ran::of(env.args(["--shell", "cmd"]));
    let pairs = ran.lines().into_iter().filter_map(|line| {
        let (name, value) = line.strip_prefix("set \"")?.strip_suffix('"')?.split_once('=')?;
        (!value.is_empty()).then(|| (name.into(), value.into()))
    });
    pairs.collect()
}
