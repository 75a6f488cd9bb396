//! Shared libraries.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::Library;
use libloading::os::unix;

// musl has these too, but the libc crate declares them only for glibc.
const RTLD_DI_LINKMAP: c_int = 2;
unsafe extern "C" {
    fn dlinfo(handle: *mut c_void, request: c_int, answer: *mut c_void) -> c_int;
}

/// Opens a library as a loader would, and gives the file that was found for `name`.
pub fn open_library(name: &OsStr) -> Result<(Library, PathBuf), libloading::Error> {
    /// The start of the C library's `link_map`.
    #[repr(C)]
    struct LinkMap {
        address: usize,
        path: *const c_char,
    }
    // SAFETY: only a probe opens a driver, and its parent expects that a driver may crash it. The
    // handle is live, and the request fills in the address of its record.
    unsafe {
        let handle = unix::Library::open(Some(name), libc::RTLD_LAZY)?.into_raw();
        let mut map = std::ptr::null::<LinkMap>();
        dlinfo(handle, RTLD_DI_LINKMAP, (&raw mut map).cast::<c_void>());
        let path =
            map.as_ref().map_or(name, |it| OsStr::from_bytes(CStr::from_ptr(it.path).to_bytes()));
        // The program may change its folder before it loads the driver.
        let path = std::path::absolute(path).unwrap_or(path.into());
        Ok((unix::Library::from_raw(handle).into(), path))
    }
}

/// Whether a file is for our architecture. `None` if it is no ELF file.
pub fn is_library_for_us(path: &Path) -> Option<bool> {
    let architecture = |path: &Path| {
        let mut header = [0; 20];
        File::open(path).ok()?.read_exact(&mut header).ok()?;
        // The word size, the byte order and the machine.
        header.starts_with(b"\x7fELF").then(|| [4, 5, 18, 19].map(|at| header[at]))
    };
    let theirs = architecture(path)?;
    Some(architecture("/proc/self/exe".as_ref()).is_none_or(|ours| ours == theirs))
}
