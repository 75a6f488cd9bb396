use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libloading::Library;

use crate::environment::Environment;

pub fn user() -> u32 {
    // SAFETY: geteuid has no precondition.
    unsafe { libc::geteuid() }
}

/// Asks the kernel, so that ACLs, device cgroups and mount options count too.
pub fn may_access(path: &Path, mode: c_int) -> bool {
    // SAFETY: the path is a C string.
    CString::new(path.as_os_str().as_bytes())
        .is_ok_and(|path| unsafe { libc::access(path.as_ptr(), mode) == 0 })
}

/// Becomes `program`, looked up as a shell would. Returns only if that fails.
pub fn exec(program: &[OsString], environment: &Environment) -> io::Error {
    // The lists live until the exec, or until we exit for its failure.
    fn c_list(items: impl Iterator<Item = Vec<u8>>) -> Vec<*const c_char> {
        let strings = items.filter_map(|item| CString::new(item).ok());
        strings.map(|string| string.into_raw().cast_const()).chain([std::ptr::null()]).collect()
    }
    let arguments = c_list(program.iter().map(|argument| argument.as_bytes().to_vec()));
    let variables = c_list(
        environment
            .variables()
            .map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'=')),
    );
    // SAFETY: both are NULL-terminated lists of C strings, and there is a first argument.
    unsafe { libc::execvpe(arguments[0], arguments.as_ptr(), variables.as_ptr()) };
    io::Error::last_os_error()
}

/// Opens a driver's library for good, if need be loading it as the OpenCL loader would.
pub fn open_library(name: &OsStr, load: bool) -> Result<&'static Library, String> {
    let flags = libc::RTLD_LAZY | if load { 0 } else { libc::RTLD_NOLOAD };
    // SAFETY: only a probe does this, and its parent expects that a driver may crash it.
    match unsafe { libloading::os::unix::Library::open(Some(name), flags) } {
        Ok(library) => Ok(Box::leak(Box::new(library.into()))),
        Err(error) => Err(std::error::Error::source(&error).unwrap_or(&error).to_string()),
    }
}

/// Every library in this process, by the path that it was opened with.
pub fn loaded_libraries() -> Vec<OsString> {
    unsafe extern "C" fn note(
        info: *mut libc::dl_phdr_info,
        _: usize,
        paths: *mut c_void,
    ) -> c_int {
        // SAFETY: the C library passes a valid record with a C string, and our own list.
        unsafe {
            let path = OsStr::from_bytes(CStr::from_ptr((*info).dlpi_name).to_bytes());
            (*paths.cast::<Vec<OsString>>()).push(path.to_owned());
        }
        0
    }
    let mut paths = Vec::<OsString>::new();
    // SAFETY: the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut paths).cast()) };
    paths
}
