//! What each operating system does in its own way. The rest of the command uses only these names.

#[cfg(target_os = "linux")]
pub use crate::linux::{
    Child, LoaderFacts, PROXY_STEM, check_can_steer, holders, inspect_library, installed,
    open_driver, proxy_files, reserve, run_program, wait_for_news, waiting_jobs,
};
