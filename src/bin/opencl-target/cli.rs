//! The command line, and the manual page and completions that are made from it.

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::survey::Purpose;

const NAME: &str = "opencl-target";

const EXAMPLES: &str = "\
Examples:
  opencl-target list
  opencl-target which 'vendor=nvidia, memory>=16GB | type=cpu'
  opencl-target run type=gpu -- ./program
  mpirun -n 4 opencl-target run type=gpu,index=rank -- ./program
  settings=$(opencl-target env type=cpu) && eval \"$settings\"

Targets:
  A query joins terms with , (and) and alternatives with | (or else).
  type=gpu|igpu|dgpu|cpu|accelerator|custom|emulator|any
  name=  vendor=  platform=  version=  driver=     text, in any case
  opencl>=1.2  memory>=8GB  units>=16              comparisons
  has=fp64|fp16|images|compiler|gl|cl_...          features and extensions
  uuid=  pci=01:00.0  position=P:D                 one device
  index=N  index=rank                              the Nth match; one per MPI rank
  Text without =, < or > selects the first device whose version contains it.

Environment:
  OPENCL_TARGET          the target that `which` explains by default
  OPENCL_TARGET_TIMEOUT  seconds after which a driver counts as hung (30)

Exit status:
  0 done, 1 no match, 2 bad usage or target, 3 driver trouble or a choice that
  cannot be enforced. `run` ends as its program does, or with 126 or 127.";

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
    Run {
        /// Show the program every match, not only the best
        #[arg(long)]
        all: bool,
        /// Which device, such as type=gpu
        target: OsString,
        /// The program and its arguments
        #[arg(last = true, required = true)]
        program: Vec<OsString>,
    },
    /// Print shell commands that do for a whole shell what run does for one program
    #[command(after_help = "Examples:\n  \
        settings=$(opencl-target env type=cpu) && eval \"$settings\"\n  \
        eval \"$(opencl-target env --undo)\"")]
    Env {
        /// Show programs every match, not only the best
        #[arg(long)]
        all: bool,
        /// Put back the settings from before the first env
        #[arg(long, conflicts_with_all = ["all", "target"])]
        undo: bool,
        /// Which device, such as type=gpu
        #[arg(required_unless_present = "undo")]
        target: Option<OsString>,
    },
    /// Print a shell's completion script
    Completions { shell: Shell },
    /// Print the manual page, for packaging
    #[command(hide = true)]
    Manual,
    /// Ask the drivers on behalf of a parent process
    #[command(hide = true)]
    Probe { purpose: Purpose },
}

pub fn manual() -> Vec<u8> {
    let command = Cli::command();
    let mut page = Vec::new();
    let mut write = || -> std::io::Result<()> {
        let manual = clap_mangen::Man::new(command.clone());
        manual.render_title(&mut page)?;
        manual.render_name_section(&mut page)?;
        manual.render_synopsis_section(&mut page)?;
        // One page holds every subcommand, each as its own help text.
        let mut roff = clap_mangen::roff::Roff::new();
        let mut section = |title: &str, text: &str| {
            roff.control("SH", [title.to_uppercase().as_str()]).control("nf", []);
            roff.text([clap_mangen::roff::roman(text.trim_end())]).control("fi", []);
        };
        let mut built = command.clone().disable_help_subcommand(true);
        built.build();
        for action in built.get_subcommands_mut().filter(|action| !action.is_hide_set()) {
            let help = action.render_help().to_string();
            section(action.get_name(), &help);
        }
        for (title, text) in EXAMPLES.split("\n\n").filter_map(|part| part.split_once(":\n")) {
            section(title, text);
        }
        roff.to_writer(&mut page)
    };
    write().expect("writing to memory cannot fail");
    page
}

pub fn completions(shell: Shell) -> Vec<u8> {
    // The generators would offer hidden subcommands too.
    let command = Cli::command();
    let shown = command.get_subcommands().filter(|action| !action.is_hide_set()).cloned();
    let mut command =
        clap::Command::new(NAME).version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, NAME, &mut script);
    script
}
