//! Reads and sets environment variables, above all the lists of files that OpenCL loaders read.

use std::env::{join_paths, split_paths, var_os};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub use opencl_target_core::chosen::{FILENAMES_VARIABLE, VENDORS_VARIABLE, is_proxy};

pub const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
pub const SORT_VARIABLE: &str = "OCL_ICD_PLATFORM_SORT";

/// An empty value counts as unset, as it does for loaders.
pub fn variable(name: &str) -> Option<OsString> {
    var_os(name).filter(|value| !value.is_empty())
}

/// Sets a variable of this process, or with `None` unsets it.
///
/// # Safety
/// No other thread uses the environment. The command starts none that does, but a driver may, so
/// this process must not have opened one.
#[allow(unsafe_code)]
pub unsafe fn set_variable(name: &str, value: Option<&OsStr>) {
    // SAFETY: the caller's promise.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
}

/// The files that a variable lists.
pub fn paths_in(name: &str) -> Vec<PathBuf> {
    let list = variable(name).unwrap_or_default();
    split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// A list of `paths` for a variable, or `None` if there are none.
pub fn list_of(paths: impl IntoIterator<Item = PathBuf>) -> Option<OsString> {
    let list = join_paths(paths).expect("each came from such a list, or the system checked it");
    (!list.is_empty()).then_some(list)
}
