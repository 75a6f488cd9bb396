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

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use machine::{Machine, bed, on_windows, one_device};
use race::{median, race};
use support::sandbox::Ran;

const TARGET: &str = "type=cpu";
const ROUNDS: usize = 30;

fn main() {
    let machine = Machine::new();
    let fake = machine.put_driver("host", &one_device("Host", "CPU", "cpu"));
    compare(&machine, "a fake CPU driver", &fake);
    compare(&machine, "Intel's CPU driver", &bed("intel/intelocl64.dll"));
}

fn compare(machine: &Machine, title: &str, own: &Path) {
    // The command knows that a driver of NVIDIA's name offers no CPU. Any other has to be asked.
    let mut slow = one_device("Slow", "GPU", "gpu");
    slow["faults"] = serde_json::json!(["load stall 200"]);
    let [known, unknown] = ["nvopencl64", "slow"].map(|name| machine.put_driver(name, &slow));
    machine.uninstall_drivers();
    [own, &known, &unknown].iter().for_each(|driver| machine.register(driver));
    // Changing the registry for each run would leave time for few of them.
    let command = |drivers: &[&Path], words: &[&str]| {
        for driver in [&known, &unknown] {
            let aside = driver.with_extension("aside");
            let _ = fs::rename(driver, &aside);
            if drivers.contains(&driver.as_path()) {
                fs::rename(aside, driver).unwrap();
            }
        }
        let mut command = machine.command(words[0]);
        command.args(&words[1..]).env_remove("FAKE_LOG");
        command
    };
    let program = on_windows(&machine.path("linked.exe"));
    let run = ["opencl-target", "run", TARGET, "--", &program];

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
            ("run, slow driver known by name", &|| command(&[own, &known], &run)),
            ("run, slow driver asked", &|| command(&[own, &unknown], &run)),
        ],
    );

    // The launch is paid once, so a process under it is timed from within.
    let timed = ["actor.exe", "time", &program];
    let under_run = [&run[..4], &timed].concat();
    let mut rounds = [(); 2].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        let commands = [(&[own][..], &timed[..]), (&[own, &known], &under_run)];
        for (times, (drivers, words)) in rounds.iter_mut().zip(commands) {
            let ran = Ran::of(&mut command(drivers, words));
            let microseconds = ran.lines().into_iter().filter_map(|line| line.parse().ok());
            times.extend(microseconds.map(Duration::from_micros));
        }
    }
    let [alone, steered] = rounds.map(|mut times| median(&mut times) * 1e3);
    let ratio = steered / alone;
    println!("  a child process: {alone:.2} ms alone, {steered:.2} ms under run, {ratio:.2}x");
}

/// The variables that `env` sets.
fn settings(mut env: Command) -> Vec<(String, String)> {
    let ran = Ran::of(env.args(["--shell", "cmd"]));
    let pairs = ran.lines().into_iter().filter_map(|line| {
        let (name, value) = line.strip_prefix("set \"")?.strip_suffix('"')?.split_once('=')?;
        (!value.is_empty()).then(|| (name.into(), value.into()))
    });
    pairs.collect()
}
