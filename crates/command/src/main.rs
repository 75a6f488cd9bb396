//! The `opencl-target` command. `show` has `list` and `which`, and `launch` has `run` and `env`.
//! Both get their devices from `probe`, and `system` has what each operating system does in its own
//! way.

// Rust's own start-up ignores SIGPIPE and reopens closed streams, and `run` would pass both on.
#![cfg_attr(all(target_os = "linux", not(test)), no_main)]

mod cli;
mod failure;
mod holder;
mod launch;
mod manual;
#[cfg_attr(not(target_os = "linux"), path = "missing/elsewhere.rs")]
mod missing;
mod output;
mod probe;
mod shell;
mod show;
#[allow(unsafe_code)]
mod system;
mod variables;

use std::ffi::OsString;

use cli::{Action, Cli};
use failure::Failure;

#[cfg(any(not(target_os = "linux"), test))]
fn main() {
    std::process::exit(exit_status(std::env::args_os().collect()))
}

#[cfg(all(target_os = "linux", not(test)))]
#[allow(unsafe_code)]
// SAFETY: with `no_main`, nothing else defines this symbol.
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: i32, arguments: *const *const std::ffi::c_char) -> i32 {
    // SAFETY: the C library's own arguments to `main`.
    exit_status(unsafe { system::linux::start(count, arguments) })
}

fn exit_status(arguments: Vec<OsString>) -> i32 {
    let result = match Cli::read(&arguments) {
        Ok(cli) => act(cli.action),
        Err(error) if !error.use_stderr() => error.exit(),
        Err(error) => {
            let _ = error.print();
            if let Some(shell) = cli::shell_of_bad_env(&arguments) {
                launch::fail_env(shell);
            }
            return error.exit_code();
        }
    };
    result.map_or_else(
        |failure| {
            output::tell(&failure);
            failure.status()
        },
        |()| 0,
    )
}

fn act(action: Action) -> Result<(), Failure> {
    match action {
        Action::List { target, json } => show::list(target.as_deref(), json),
        Action::Which { target, json } => show::which(target, json),
        Action::Run(options) => launch::run(&options),
        Action::Env { steering, undo, shell } => {
            launch::env((!undo).then_some(steering), shell.unwrap_or_else(shell::Shell::for_env))
        }
        Action::Manual => output::print(&manual::page()),
        Action::Completions { shell } => output::print(&manual::completions(shell)),
        #[cfg(not(target_os = "linux"))]
        Action::Probe => system::answer_parent::<probe::Question>(),
    }
}
