//! Finds out what kind of library a program's OpenCL calls reach, and which variables and folder it
//! reads.
//!
//! Asking a loader anything would start every driver. So this searches the loader's file instead: a
//! loader that reads a variable or a folder must have that name among its strings.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use opencl_target_core::opencl::Loader;
use opencl_target_core::os::{SYSTEM_LOADER, file_of};
use opencl_target_core::printable::brief;
use serde::{Deserialize, Serialize};

use super::library::open_library;
use crate::system::Inspection;
use crate::variables::{
    FILENAMES_VARIABLE, LAYERS_VARIABLE, SORT_VARIABLE, VENDORS_VARIABLE, set_variable,
};

#[derive(Serialize, Deserialize)]
pub struct LoaderFacts {
    /// The folders of `.icd` files that it was built with. Conda's and NixOS's are not the usual one.
    pub(super) vendors_dirs: Vec<OsString>,
    /// Those of the variables that we set which it reads.
    variables: Vec<String>,
    pub sorts_platforms: bool,
}

/// A setuid program's loader does, but the command is never one.
pub fn loaders_ignore_variables() -> Option<&'static str> {
    None
}

/// Runs in a probe, since the library may be a driver.
pub fn inspect_library() -> Inspection {
    // SAFETY: this probe has opened nothing yet.
    unsafe {
        set_variable(VENDORS_VARIABLE, Some("/nonexistent/".as_ref()));
        set_variable(FILENAMES_VARIABLE, None);
    }
    let Some(library) = Loader::get() else { return Inspection::Missing };
    let path = file_of(library.api.address()).unwrap_or_else(|| SYSTEM_LOADER.into());
    if let Some(facts) = LoaderFacts::read(&path) {
        return Inspection::Loader(facts);
    }
    // The library may be a tracer that passes calls on to a real loader. Then it obeys the
    // variables that were set above and finds no driver, which a driver itself would not do.
    if library.api.has_no_driver() {
        // SAFETY: opening a loader starts no driver.
        let system = unsafe { open_library(SYSTEM_LOADER.as_ref()) }.ok();
        let facts = system.and_then(|(_, path)| LoaderFacts::read(&path));
        let unknown = LoaderFacts {
            variables: vec![VENDORS_VARIABLE.into()],
            vendors_dirs: Vec::new(),
            sorts_platforms: false,
        };
        return Inspection::Loader(facts.unwrap_or(unknown));
    }
    Inspection::Unsteerable(format!(
        "programs here call {}, which is a driver rather than an OpenCL loader. Put a loader such \
         as ocl-icd in its place, with an .icd file for that driver",
        brief(path.as_os_str().as_bytes())
    ))
}

impl LoaderFacts {
    pub fn reads(&self, variable: &str) -> bool {
        self.variables.iter().any(|name| name == variable)
    }

    /// Gives `None` unless the file is a loader that can be told which drivers to load.
    fn read(path: &Path) -> Option<Self> {
        let file = std::fs::read(path).ok()?;
        let reads = |variable: &str| memmem::find(&file, variable.as_bytes()).is_some();
        let is_sorting_off = std::env::var_os(SORT_VARIABLE).is_some_and(|value| value == "none");
        reads(VENDORS_VARIABLE).then(|| Self {
            vendors_dirs: vendors_dirs(&file),
            variables: [VENDORS_VARIABLE, FILENAMES_VARIABLE, LAYERS_VARIABLE]
                .into_iter()
                .filter(|name| reads(name))
                .map(String::from)
                .collect(),
            sorts_platforms: reads(SORT_VARIABLE) && !is_sorting_off,
        })
    }
}

/// A loader can be built to read a folder of any name. So every whole path among its strings is
/// looked at, and counts if it is a folder with an `.icd` file in it.
fn vendors_dirs(file: &[u8]) -> Vec<OsString> {
    let is_a_path =
        |text: &&[u8]| text.len() > 4 && text[0] == b'/' && str::from_utf8(text).is_ok();
    let paths = file.split(|&byte| byte == 0).filter(is_a_path).map(OsStr::from_bytes);
    paths.filter(|dir| icd_files(dir.as_ref()).next().is_some()).map(OsString::from).collect()
}

/// In the order in which a loader finds them.
pub(super) fn icd_files(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| is_icd(path))
}

pub(super) fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}
