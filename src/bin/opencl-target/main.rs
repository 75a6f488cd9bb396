//! The `opencl-target` command.

// Rust's own start-up ignores SIGPIPE and reopens closed streams, and `run` would pass both on.
#![no_main]

mod cli;
mod environment;
mod failure;
#[cfg(target_os = "linux")]
mod launch;
#[allow(unsafe_code)]
mod os;
mod show;
mod survey;

use std::ffi::c_int;

use clap::Parser;

use cli::{Action, Cli};
use failure::Failure;

#[allow(unsafe_code)]
// SAFETY: with `no_main`, nothing else defines this symbol.
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    os::prepare_process();
    match act(Cli::parse().action) {
        Ok(()) => 0,
        Err(failure) => {
            show::tell(&failure);
            failure.status()
        }
    }
}

fn act(action: Action) -> Result<(), Failure> {
    match action {
        Action::List { target, json } => show::list(target.as_deref(), json),
        Action::Which { target, json } => show::which(target, json),
        #[cfg(target_os = "linux")]
        Action::Run { all, target, program } => launch::run(&target, all, &program),
        #[cfg(target_os = "linux")]
        Action::Env { all, target, .. } => launch::env(target.as_deref(), all),
        #[cfg(not(target_os = "linux"))]
        Action::Run { .. } | Action::Env { .. } => Err(Failure::Trouble(
            "run and env work only on Linux: this system's OpenCL loader cannot be held to \
             one driver. Programs that use the library obey OPENCL_TARGET."
                .into(),
        )),
        Action::Manual => show::print(&cli::manual()),
        Action::Completions { shell } => show::print(&cli::completions(shell)),
        Action::Probe { purpose } => survey::report_to_parent(purpose),
    }
}
