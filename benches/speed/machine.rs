//! The races that are run on each machine, real or fake.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use opencl_target_core::chosen::{CHOSEN_VARIABLE, Chosen};

use crate::race::{median, race, race_in_batches};
use crate::support::sandbox::{Ran, Sandbox};

/// How many processes a test suite has.
const SUITE: u32 = 50;

pub fn built(name: &str) -> PathBuf {
    std::path::absolute(format!("build/{name}")).unwrap()
}

pub struct Machine {
    pub sandbox: Sandbox,
}

impl Machine {
    pub fn new(title: &str, mut sandbox: Sandbox) -> Self {
        println!("\n== {title}");
        sandbox.unset("FAKE_LOG");
        Self { sandbox }
    }

    pub fn start(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(built(program));
        command.args(arguments);
        command
    }

    pub fn first_call(&self, plain: &str, query: &str) {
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

    pub fn later_calls(&self, plain: &str) {
        let ran = Ran::of(&mut self.start("bench-calls", &[plain]));
        print!("Later calls for {plain}\n{}", ran.exits(0).out);
    }

    /// Importing pyopencl takes far longer than all else, so the script times itself after that.
    pub fn python(&self, query: &str) {
        let script = std::path::absolute("benches/programs/first_call.py").unwrap();
        let path = std::env::join_paths(["site", "peers/pyopencl"].map(built)).unwrap();
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..15 {
            for (arguments, times) in [&[][..], &[query]].into_iter().zip(&mut times) {
                let mut python = self.sandbox.command("python3");
                let ran = Ran::of(python.env("PYTHONPATH", &path).arg(&script).args(arguments));
                times.push(Duration::from_secs_f64(ran.lines()[0].parse().unwrap()));
            }
        }
        let [listing, module] = times.map(|mut times| median(&mut times) * 1e3);
        println!("Python's first call for {query}");
        println!("  {:<34} {listing:>12.2} ms", "pyopencl's own listing");
        println!(
            "  {:<34} {module:>12.2} ms {:>+8.2}",
            "the module, import included",
            module - listing
        );
    }

    pub fn commands(&self) {
        let clinfo = || {
            let mut clinfo = self.sandbox.command("clinfo");
            clinfo.arg("-l");
            clinfo
        };
        race(
            "Commands",
            &[
                ("clinfo -l", &clinfo),
                ("list", &|| self.start("opencl-target", &["list"])),
                ("list --json", &|| self.start("opencl-target", &["list", "--json"])),
                ("which", &|| self.start("opencl-target", &["which"])),
            ],
        );
    }

    fn run(&self, query: &str, program: &[&str]) -> Command {
        self.start("opencl-target", &[&["run", query, "--"], program].concat())
    }

    /// `plain` finds the same device as `query`, for the programs that are not steered.
    pub fn launches(&self, plain: &str, query: &str) {
        let steered = Ran::of(&mut self.run(query, &["env", "-0"]));
        let variables = || steered.exits(0).out.split('\0').filter_map(|pair| pair.split_once('='));
        let (_, chosen) = variables().find(|&(name, _)| name == CHOSEN_VARIABLE).unwrap();
        let driver = &Chosen::parse(chosen.as_bytes()).unwrap().devices[0].library;
        let scan = || self.start("bench-scan", &[plain]);
        let with = |variables: &[(&str, &std::ffi::OsStr)]| {
            let mut scan = scan();
            scan.envs(variables.iter().copied());
            scan
        };
        let after_env: Vec<_> = variables().map(|(name, value)| (name, value.as_ref())).collect();
        let (layer, program) = (built("libopencl_target.so"), built("bench-scan"));
        let layer = [("OPENCL_LAYERS", layer.as_ref()), ("OPENCL_TARGET_VISIBLE", query.as_ref())];
        let claiming = if query.contains("index") {
            "index=free".into()
        } else {
            format!("{query},index=free")
        };
        race_in_batches(
            &format!("A program that wants {query}, five back to back after a first"),
            5,
            &[
                ("its driver alone", &|| {
                    with(&[("OCL_ICD_VENDORS", driver), ("OCL_ICD_FILENAMES", driver)])
                }),
                ("after env", &|| with(&after_env)),
                ("run", &|| self.run(query, &[program.to_str().unwrap()])),
                ("run, with index=free", &|| self.run(&claiming, &[program.to_str().unwrap()])),
                ("layer alone", &|| with(&layer)),
                ("plain C scan", &scan),
                ("Boost.Compute default_device", &|| self.start("bench-boost", &[])),
            ],
        );
        race(
            "The same, one cold launch at a time",
            &[
                ("plain C scan", &scan),
                ("run", &|| self.run(query, &[program.to_str().unwrap()])),
                ("run, by the plain target", &|| self.run(plain, &[program.to_str().unwrap()])),
                ("env itself", &|| self.start("opencl-target", &["env", query])),
            ],
        );
    }

    /// A test suite of short processes, under one `run` and without it.
    pub fn suite(&self, plain: &str, query: &str) {
        for (program, has_peer) in [("bench-scan", true), ("bench-kernel", false)] {
            let script = |program: &str| {
                format!(
                    "for _ in $(seq {SUITE}); do '{}' {plain} || exit; done",
                    built(program).display()
                )
            };
            let time = |mut command: Command| {
                let start = std::time::Instant::now();
                Ran::of(&mut command).exits(0);
                let each = start.elapsed().as_secs_f64() * 1e3 / f64::from(SUITE);
                crate::race::await_our_processes();
                each
            };
            let unsteered = |program| {
                let mut shell = self.sandbox.command("sh");
                shell.args(["-c", &script(program)]);
                time(shell)
            };
            let mut ours = [(); 3].map(|()| time(self.run(query, &["sh", "-c", &script(program)])));
            ours.sort_by(f64::total_cmp);
            println!("Each of {SUITE} processes of {program}");
            println!("  {:<34} {:>12.2} ms", "under one run, its own time included", ours[1]);
            println!("  {:<34} {:>12.2} ms", "plain C scan", unsteered(program));
            if has_peer {
                println!(
                    "  {:<34} {:>12.2} ms",
                    "Boost.Compute default_device",
                    unsteered("bench-boost")
                );
            }
        }
    }
}
