//! What each operating system does in its own way. The rest of the command uses only these names.

pub use own::{
    Child, LoaderFacts, PROXY_STEM, check_can_steer, holders, inspect_library, installed,
    open_driver, proxy_files, reserve, run_program, wait_for_news, waiting_jobs,
};

#[cfg(target_os = "linux")]
use crate::linux as own;
#[cfg(target_os = "macos")]
use crate::macos as own;
#[cfg(windows)]
use crate::windows as own;
