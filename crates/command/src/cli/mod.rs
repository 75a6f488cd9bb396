//! The command line's definition, from which clap also makes the help, the manual page and the
//! completions.

use std::ffi::OsString;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use opencl_target_core::printable::printable;

use crate::shell::Shell;

pub const NAME: &str = "opencl-target";

pub const EXAMPLES: &str = "\
Examples:
  opencl-target list
  opencl-target which 'vendor=nvidia, memory>=15GB | type=cpu'
  opencl-target run type=gpu -- ./program
  mpirun -n 4 opencl-target run type=gpu,index=rank -- ./program
  opencl-target run type=gpu,index=free -- ./job
  eval \"$(opencl-target env type=cpu)\"

Targets:
  A query joins terms with , (and) and alternatives with | (or else).
  type=gpu|igpu|dgpu|cpu|accelerator|custom|emulator|any
  name=  vendor=  platform=  version=  driver=     text, in any case
  opencl>=1.2  memory>=6GB  units>=16              comparisons
  has=fp64|fp16|images|compiler|gl|cl_...          features and extensions
  uuid=  pci=01:00.0  position=P:D  id=            one device
  index=N  index=rank                              the Nth match; one per MPI rank
  index=free                                       one that no other job claims
  count=N                                          N devices instead of one
  prefer=memory                                    rank by size, not by speed
  REQUIREMENT; TARGET chooses only among the devices that match REQUIREMENT.
  Text without =, < or > selects the first device whose version contains it.

Environment:
  OPENCL_TARGET          the default target of which, run and env
  OPENCL_TARGET_TIMEOUT  seconds after which a driver counts as hung (30)

Exit status:
  0 done, 1 no match, 2 bad usage or target, 3 driver trouble or a choice that
  cannot be enforced, 4 no device was free within --wait. `run` ends as its
  program does, or with 126 or 127.";

/// Say which OpenCL device a program runs on
#[derive(Parser)]
#[command(name = NAME, version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// List the devices, each with a target that selects it
    #[command(after_help = "Examples:\n  opencl-target list\n  opencl-target list type=gpu --json")]
    List {
        /// List only this target's matches, best first
        target: Option<OsString>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the device that a target selects, and why not the others
    #[command(after_help = "Examples:\n  opencl-target which 'type=dgpu | type=cpu'")]
    Which {
        /// Defaults to OPENCL_TARGET; with neither, shows the first device and the best
        target: Option<OsString>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run a program that sees only the chosen device, and loads only its driver
    #[command(after_help = "Examples:\n  opencl-target run name=H100 -- ./program\n  \
        mpirun -n 4 opencl-target run type=gpu,index=rank -- ./program")]
    Run(RunOptions),
    /// Print shell commands that do for a whole shell what run does for one program
    #[command(after_help = "Examples:\n  \
        eval \"$(opencl-target env type=cpu)\"\n  \
        opencl-target env --shell fish type=cpu | source\n  \
        eval \"$(opencl-target env --undo)\"")]
    Env {
        #[command(flatten)]
        steering: Steering,
        /// Put back the settings from before the first env
        #[arg(long, conflicts_with_all = ["all", "target", "presented_type"])]
        undo: bool,
        /// The shell whose commands to print
        #[arg(long, value_enum, default_value_t)]
        shell: Shell,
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
    /// The program and its arguments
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
        Self::try_parse_from(arguments).map_err(|error| {
            // clap's error repeats what was typed, which may hold escape sequences. So the error
            // that we show is made from a copy in which those are spelled out.
            let harmless = arguments.iter().map(|word| printable(&word.to_string_lossy()));
            Self::try_parse_from(harmless).err().unwrap_or(error)
        })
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
    (action == Some(&"env")).then(|| shell.unwrap_or_default())
}
