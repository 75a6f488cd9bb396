//! What the command needs of Windows.

mod command_line;
mod drivers;
mod job;
mod process;
mod program;
mod proxy_file;
mod refusals;
mod search;

pub use drivers::{LoaderFacts, inspect_library, installed, open_driver};
pub use job::Job as Group;
pub use process::{become_probe, loaders_ignore_variables, parent_name};
pub use program::{locate_program, run_program};
pub use proxy_file::{PROXY_STEM, proxy_files};
pub use refusals::check_can_steer;

pub use crate::system::portable::{Child, holders, wait_for_news, waiters};

/// A string as Windows takes it.
fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    std::os::windows::ffi::OsStrExt::encode_wide(text.as_ref()).chain([0]).collect()
}

/// Turns the result of a function that gives 0 for a failure into an error.
fn check(result: i32) -> std::io::Result<()> {
    if result == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
