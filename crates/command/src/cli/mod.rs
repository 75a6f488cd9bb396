//! The command line's definition, from which clap also makes the help, the manual page and the
//! completions.

pub mod help;

use std::ffi::OsString;
use std::time::Duration;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use opencl_target_core::printable::{pasteable, printable};
use opencl_target_core::query::TARGET_VARIABLE;

use crate::shell::Shell;

pub const NAME: &str = "opencl-target";

/// Say which OpenCL device a program runs on
#[derive(Parser)]
#[command(name = NAME, version)]
pub struct Cli {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// List the devices, each with a target that selects it
    List {
        /// List only this target's matches, best first
        target: Option<OsString>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the device that a target selects, and why not the others
    Which {
        /// Defaults to OPENCL_TARGET; with neither, shows the first device and the best
        target: Option<OsString>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run a program that sees only the chosen device, and loads only its driver
    Run(RunOptions),
    /// Print shell commands that do for a whole shell what run does for one program
    Env {
        #[command(flatten)]
        steering: Steering,
        /// Put back the settings from before the first env
        #[arg(long, conflicts_with_all = ["all", "target", "presented_type"])]
        undo: bool,
        /// The shell whose commands to print; by default POSIX, or on Windows PowerShell,
        /// except in Git Bash
        #[arg(long, value_enum)]
        shell: Option<Shell>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, for packaging
    #[command(hide = true)]
    Manual,
    /// Answer a question for a parent process
    #[cfg(not(target_os = "linux"))]
    #[command(hide = true)]
    Probe,
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub steering: Steering,
    /// Name the chosen device on stderr, for a job's log
    #[arg(long, short)]
    pub verbose: bool,
    /// Give up, with status 4, if index=free has to wait longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub wait: Option<Duration>,
    /// The program and its arguments; after a target, the -- before them is optional
    #[arg(last = true, required = true)]
    pub program: Vec<OsString>,
}

/// What `run` and `env` share.
#[derive(Args, Default)]
pub struct Steering {
    /// Show programs every match, not only the best
    #[arg(long)]
    pub all: bool,
    /// Present the devices as this type, for programs that accept no other
    #[arg(long = "as", value_name = "TYPE", ignore_case = true)]
    pub presented_type: Option<DeviceType>,
    /// Which device, such as type=gpu; defaults to OPENCL_TARGET
    pub target: Option<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DeviceType {
    Gpu,
    Cpu,
    Accelerator,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, such as 0, 0.5 or 3600")
}

impl Cli {
    pub fn read(arguments: &[OsString]) -> Result<Self, clap::Error> {
        let arguments = with_the_program_marked(arguments);
        Self::try_parse_from(&arguments).map_err(|error| {
            // clap's error repeats what was typed, which may hold escape sequences. So the error
            // that we show is made from a copy in which those are spelled out. The help comes as an
            // error too, and only now is it worth finding out which shell its examples are for.
            let harmless = arguments.iter().map(|word| printable(&word.to_string_lossy()));
            let command = help::with_examples(Self::command(), Shell::in_use());
            command.try_get_matches_from(harmless).err().unwrap_or(error)
        })
    }
}

/// Puts in the `--` that may be left out between `run`'s target and its program. From there on no
/// word is ours, however much it looks like one of our options.
fn with_the_program_marked(arguments: &[OsString]) -> Vec<OsString> {
    let mut arguments = arguments.to_vec();
    if arguments.get(1).is_none_or(|action| action != "run") {
        return arguments;
    }
    let options = RunOptions::augment_args(clap::Command::new("run"));
    let takes_a_value = |word: &OsString| {
        let name = word.to_str().and_then(|word| word.strip_prefix("--"));
        let mut known = options.get_arguments().filter(|option| option.get_action().takes_values());
        name.is_some() && known.any(|option| option.get_long() == name)
    };
    let (mut at, mut has_target) = (2, false);
    while let Some(word) = arguments.get(at).filter(|&word| word != "--") {
        if word.as_encoded_bytes().starts_with(b"-") {
            at += usize::from(takes_a_value(word));
        } else if std::mem::replace(&mut has_target, true) {
            arguments.insert(at, "--".into());
            break;
        }
        at += 1;
    }
    arguments
}

impl RunOptions {
    /// Our own part of the line, for a hint that puts another program before it.
    pub fn line(&self) -> String {
        let wait = self.wait.map(|limit| format!(" --wait {}", limit.as_secs_f64()));
        let options =
            if self.verbose { " --verbose" } else { "" }.to_owned() + &wait.unwrap_or_default();
        self.steering.line(&options)
    }
}

impl Steering {
    /// The start of a `run` line for these settings, with `options` as well.
    pub fn line(&self, options: &str) -> String {
        let presented = self.presented_type.and_then(|it| it.to_possible_value());
        let presented = presented.map(|it| format!(" --as {}", it.get_name())).unwrap_or_default();
        let all = if self.all { " --all" } else { "" };
        let target = self.target.clone().or(std::env::var_os(TARGET_VARIABLE)).unwrap_or_default();
        format!("{NAME} run{options}{all}{presented} {}", pasteable(&target.to_string_lossy()))
    }
}

/// For a command line that did not parse: if it was meant for `env`, the shell that will evaluate
/// our output. That shell must be given settings that show no device.
pub fn shell_of_bad_env(arguments: &[OsString]) -> Option<Shell> {
    let words: Vec<_> = arguments.iter().skip(1).map(|word| word.to_string_lossy()).collect();
    let words: Vec<_> = words.iter().flat_map(|word| word.splitn(2, '=')).collect();
    let named = words.windows(2).find(|pair| pair[0] == "--shell");
    let shell = named.and_then(|pair| Shell::from_str(pair[1], true).ok());
    let action = words.iter().find(|word| !word.starts_with('-'));
    (action == Some(&"env")).then(|| shell.unwrap_or_else(Shell::for_env))
}
