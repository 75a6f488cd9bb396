//! How the system's loader behaves. Asking it anything would start every driver, so this goes by
//! the names in its file: a loader that reads a variable or a folder holds that name.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use memchr::{memchr, memmem, memrchr};
use opencl_target::os::SYSTEM_LOADER;

use crate::linux::open_library;

pub const SORT_VARIABLE: &str = "OCL_ICD_PLATFORM_SORT";

pub struct LoaderFile(Vec<u8>);

impl LoaderFile {
    pub fn read() -> Option<Self> {
        let (_, path) = open_library(SYSTEM_LOADER.as_ref()).ok()?;
        Some(Self(std::fs::read(path).ok()?))
    }

    pub fn reads(&self, variable: &str) -> bool {
        memmem::find(&self.0, variable.as_bytes()).is_some()
    }

    /// The folder of `.icd` files that it was built with. Conda's is not the system's.
    pub fn vendors_dir(&self) -> Option<PathBuf> {
        memmem::find_iter(&self.0, "/OpenCL/vendors").find_map(|at| {
            let (start, end) = (memrchr(0, &self.0[..at])? + 1, at + memchr(0, &self.0[at..])?);
            let dir = PathBuf::from(OsStr::from_bytes(&self.0[start..end]));
            (dir.is_absolute() && dir.ends_with("vendors")).then_some(dir)
        })
    }

    pub fn sorts_platforms(&self) -> bool {
        self.reads(SORT_VARIABLE) && std::env::var_os(SORT_VARIABLE).is_none_or(|it| it != "none")
    }
}
