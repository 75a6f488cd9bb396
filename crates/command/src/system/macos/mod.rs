//! What the command needs of macOS. Programs there call Apple's framework, which is no loader and
//! cannot be pointed at our proxy, so devices can only be listed.

mod group;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;

pub use group::{Group, become_probe};
use libloading::Library;
use opencl_target_core::device::{Driver, Problem, Severity};
use opencl_target_core::opencl::Loader;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::system::Inspection;
pub use crate::system::portable::{Child, holders, wait_for_news, waiters};

pub const PROXY_STEM: &str = "libopencl_target_proxy";
const WHY_NOT: &str = "on macOS, programs call Apple's OpenCL framework, which cannot be held to \
                       one device. Programs that use the library obey OPENCL_TARGET";

#[derive(Serialize, Deserialize)]
pub struct LoaderFacts {
    pub sorts_platforms: bool,
}

impl LoaderFacts {
    pub fn reads(&self, _: &str) -> bool {
        false
    }
}

pub fn loaders_ignore_variables() -> Option<&'static str> {
    None
}

/// Only `env` and its hints need to know the shell, and `env` is refused here.
pub fn parent_name() -> Option<String> {
    None
}

pub fn locate_program(name: &OsStr) -> io::Result<PathBuf> {
    Ok(name.into())
}

pub fn inspect_library() -> Inspection {
    Loader::get().map_or(Inspection::Missing, |_| Inspection::Unsteerable(WHY_NOT.into()))
}

pub fn installed(_: Option<&LoaderFacts>, _: Option<&OsStr>) -> Vec<Result<Driver, Problem>> {
    Vec::new()
}

/// # Safety
/// Nothing is opened here, but the function is unsafe on the other systems.
pub unsafe fn open_driver(_: &Driver) -> Result<(Library, PathBuf), Problem> {
    Err(Problem::new(Severity::Failure, WHY_NOT))
}

pub fn check_can_steer(_: Option<&OsStr>) -> Result<(), Failure> {
    proxy_files().map(drop)
}

pub fn proxy_files() -> Result<Vec<PathBuf>, Failure> {
    Err(Failure::Unenforceable(WHY_NOT.into()))
}

pub fn run_program(_: &[OsString]) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, WHY_NOT)
}
