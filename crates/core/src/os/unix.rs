//! The functions that are the same on Linux and on macOS.

use std::ffi::{CStr, OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;

use libloading::Library;

/// Opens a library only if the process has loaded it already.
pub fn already_loaded(name: impl AsRef<OsStr>) -> Option<Library> {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
    // SAFETY: RTLD_NOLOAD runs no initialiser.
    let library = unsafe { libloading::os::unix::Library::open(Some(name.as_ref()), flags) };
    library.ok().map(Library::from)
}

/// A handle in which to look up the OpenCL functions that the loaded library `caller` uses. Looking
/// in a library also searches the libraries that it needs, so its own handle will do.
pub fn loader_of(caller: &OsStr) -> Option<Library> {
    already_loaded(caller)
}

/// Undoes [`OsStr::as_encoded_bytes`].
pub fn os_string(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).into()
}

/// Shows `read` a variable's value, which is empty if it is unset. The standard library's lock
/// and copy would double the time of a repeated call.
pub fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: a value is a C string, and no program may change the environment while it is read.
    read(unsafe {
        let value = libc::getenv(name.as_ptr());
        if value.is_null() { b"" } else { CStr::from_ptr(value).to_bytes() }
    })
}

/// Standard error without the standard library's lock, which a forked child may find taken.
pub fn write_error(bytes: &[u8]) -> std::io::Result<()> {
    // SAFETY: the file is never closed, and a write to a closed descriptor only fails.
    ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) }).write_all(bytes)
}

pub fn ignore_broken_pipes() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}
