//! What Linux and macOS share.

use std::borrow::Cow;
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

/// # Safety
/// `entry` is NULL or an environment, which does not change while the result is in use.
pub(super) unsafe fn values_in<'a, const N: usize>(
    mut entry: *const *const std::ffi::c_char,
    names: &[&str; N],
) -> [Cow<'a, [u8]>; N] {
    let mut values = names.map(|_| Cow::Borrowed(&[][..]));
    // Nearly every entry is ruled out by its first two bytes, without measuring it.
    let bit = |byte: u8| 1u64 << (byte % 64);
    let [firsts, seconds] =
        [0, 1].map(|at| names.iter().fold(0, |bits, name| bits | bit(name.as_bytes()[at])));
    // SAFETY: the list ends with NULL, and its entries are C strings. A second byte is read only
    // after a first that is not NUL.
    unsafe {
        while !entry.is_null() && !(*entry).is_null() {
            let start = (*entry).cast::<u8>();
            if *start != 0 && firsts & bit(*start) != 0 && seconds & bit(*start.add(1)) != 0 {
                let text = CStr::from_ptr(*entry).to_bytes();
                for (name, value) in names.iter().zip(&mut values) {
                    if text.get(name.len()) == Some(&b'=') && text.starts_with(name.as_bytes()) {
                        *value = Cow::Borrowed(&text[name.len() + 1..]);
                    }
                }
            }
            entry = entry.add(1);
        }
    }
    values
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
