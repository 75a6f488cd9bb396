//! `make bench`: every interface beside its peers, on this machine's drivers and on fake ones.
//! An argument (`real`, `slow` or `sizes`) runs only that part.

mod race;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use race::race;
use support::fake;
use support::sandbox::{Ran, Sandbox};

fn main() {
    let parts: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|word| word == part);
    if wanted("real") {
        real_drivers();
    }
    if wanted("slow") {
        slow_driver();
    }
    if wanted("sizes") {
        for count in [1, 10, 100, 1000] {
            fake_gpus(count);
        }
    }
    let stripped = std::env::temp_dir().join(format!("stripped-{}", std::process::id()));
    Ran::of(Command::new("strip").arg(built("libopencl_target.so")).arg("-o").arg(&stripped))
        .exits(0);
    println!("\nThe stripped library has {} bytes.", stripped.metadata().unwrap().len());
    std::fs::remove_file(stripped).unwrap();
}

fn real_drivers() {
    let mut sandbox = Sandbox::new();
    sandbox.unset("OCL_ICD_VENDORS").unset("OCL_ICD_PLATFORM_SORT");
    for (name, value) in std::env::vars().filter(|(name, _)| name != "HOME") {
        sandbox.set(&name, value);
    }
    let machine = Machine::new("This machine's drivers", sandbox);
    machine.commands();
    for (kind, plain) in [("cpu", "PoCL"), ("gpu", "CUDA")] {
        let query = format!("type={kind}");
        if machine.start("opencl-target", &["which", plain]).output().unwrap().status.success() {
            machine.first_call(plain, &query);
            machine.later_calls(plain);
            machine.launches(&query);
        }
    }
}

fn slow_driver() {
    let sandbox = Sandbox::real(&["pocl"]);
    let mut gpu = fake::many_gpus(1);
    gpu["faults"] = json!(["load stall 200"]);
    sandbox.add_fake("gpu", &gpu);
    let machine = Machine::new("PoCL beside a fake GPU driver that takes 200 ms to start", sandbox);
    machine.launches("type=cpu");
    machine.launches("type=gpu");
}

fn fake_gpus(count: usize) {
    let mut gpus = fake::many_gpus(count);
    gpus["platforms"][0]["devices"][count - 1]["version"] = json!("OpenCL 3.0 last");
    let machine = Machine::new(
        &format!("{count} fake GPUs, of which the last is wanted"),
        Sandbox::playing(&gpus),
    );
    let query = format!("index={}", count - 1);
    machine.first_call("last", &query);
    machine.later_calls("last");
    machine.commands();
    machine.launches(&query);

    let peak = |program: &str, arguments: &[&str]| {
        let mut time = machine.sandbox.command("time");
        Ran::of(time.args(["-f", "%M"]).arg(built(program)).args(arguments))
            .exits(0)
            .err
            .trim()
            .to_owned()
    };
    let (library, list) = (peak("bench-select", &[&query]), peak("opencl-target", &["list"]));
    println!("Peak memory: {library} KiB for a query, {list} KiB for list");
}

fn built(name: &str) -> PathBuf {
    std::path::absolute(format!("build/{name}")).unwrap()
}

struct Machine {
    sandbox: Sandbox,
}

impl Machine {
    fn new(title: &str, mut sandbox: Sandbox) -> Self {
        println!("\n== {title}");
        let cache = sandbox.path("cache");
        sandbox.unset("FAKE_LOG").set("XDG_CACHE_HOME", cache);
        Self { sandbox }
    }

    fn start(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(built(program));
        command.args(arguments);
        command
    }

    fn first_call(&self, plain: &str, query: &str) {
        race(
            &format!("A process that makes one call for {plain}"),
            &[
                ("plain C scan", &|| self.start("bench-scan", &[plain])),
                ("plain C scan of every platform", &|| self.start("bench-scan", &["absent"])),
                ("library, plain target", &|| self.start("bench-select", &[plain])),
                ("library, query", &|| self.start("bench-select", &[query])),
                ("Boost.Compute default_device", &|| self.start("bench-boost", &[])),
            ],
        );
    }

    fn later_calls(&self, plain: &str) {
        let ran = Ran::of(&mut self.start("bench-calls", &[plain]));
        print!("Later calls for {plain}\n{}", ran.exits(0).out);
    }

    fn commands(&self) {
        let clinfo = || {
            let mut clinfo = self.sandbox.command("clinfo");
            clinfo.arg("-l");
            clinfo
        };
        race(
            "Commands that look afresh",
            &[
                ("clinfo -l", &clinfo),
                ("list", &|| self.start("opencl-target", &["list"])),
                ("list --json", &|| self.start("opencl-target", &["list", "--json"])),
                ("which", &|| self.start("opencl-target", &["which"])),
            ],
        );
    }

    fn launches(&self, query: &str) {
        let scan = built("bench-scan");
        let run = || self.start("opencl-target", &["run", query, "--", scan.to_str().unwrap()]);
        let first_run = || {
            let cache = self.sandbox.path("empty-cache");
            let _ = std::fs::remove_dir_all(cache.join("opencl-target"));
            let mut run = run();
            run.env("XDG_CACHE_HOME", cache);
            run
        };
        let steered = Ran::of(&mut self.start("opencl-target", &["run", query, "--", "env", "-0"]));
        let after_env = || {
            let variables =
                steered.exits(0).out.split('\0').filter_map(|pair| pair.split_once('='));
            let mut scan = self.start("bench-scan", &[]);
            scan.env_clear().envs(variables);
            scan
        };
        let floor = || {
            let mut scan = after_env();
            scan.env_remove("OPENCL_LAYERS");
            scan
        };
        let layer_alone = || {
            let mut scan = self.start("bench-scan", &[]);
            scan.env("OPENCL_LAYERS", built("libopencl_target.so"))
                .env("OPENCL_TARGET_VISIBLE", query);
            scan
        };
        // In a race of its own, since slow neighbours disturb a fast process.
        race(
            &format!("A program that wants {query}"),
            &[
                ("its driver alone", &floor),
                ("run, repeated", &run),
                ("after env", &after_env),
                ("env itself, repeated", &|| self.start("opencl-target", &["env", query])),
            ],
        );
        race(
            "The same, where every driver starts",
            &[
                ("run, repeated", &run),
                ("run, first", &first_run),
                ("layer alone", &layer_alone),
                ("plain C scan", &|| self.start("bench-scan", &["absent"])),
                ("Boost.Compute default_device", &|| self.start("bench-boost", &[])),
            ],
        );
    }
}
