//! What each operating system does in its own way, behind one set of names. Nothing here knows of
//! targets or of subcommands: the rest of the command calls down into this module, never the
//! other way round.

#[cfg(target_os = "linux")]
pub mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
use linux as own;
#[cfg(target_os = "macos")]
use macos as own;
pub use own::{
    Child, LoaderFacts, PROXY_STEM, check_can_steer, holders, inspect_library, installed,
    loaders_ignore_variables, locate_program, open_driver, parent_name, proxy_files, run_program,
    wait_for_news, waiters,
};
#[cfg(not(target_os = "linux"))]
pub use portable::answer_parent;
use serde::Serialize;
use serde::de::DeserializeOwned;
#[cfg(windows)]
use windows as own;

/// Work that a [`Child`] process does for us. Where the child is a second run of the command, the
/// task is serialised and sent to it.
pub trait Task: Serialize + DeserializeOwned {
    /// Runs in the child, and gives the bytes that the parent will read.
    fn report(&self) -> Vec<u8>;
}

/// What kind of library a program's OpenCL calls reach.
pub enum Inspection {
    Missing,
    #[cfg_attr(target_os = "macos", expect(dead_code, reason = "Apple's framework is no loader"))]
    Loader(LoaderFacts),
    /// The library cannot be made to load our proxy driver, for this reason.
    Unsteerable(String),
}
