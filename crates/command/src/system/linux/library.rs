//! Opens drivers as a loader would, and reads ELF headers to tell a file that is for another
//! architecture from one that is broken.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::Library;
use libloading::os::unix;
use opencl_target_core::device::{Driver, Problem, Severity};
use opencl_target_core::printable::{brief, printable, printable_error};

use super::process::find_program;
use crate::failure::Failure;

// musl has these too, but the libc crate declares them only for glibc.
const RTLD_DI_LINKMAP: c_int = 2;
unsafe extern "C" {
    fn dlinfo(handle: *mut c_void, request: c_int, answer: *mut c_void) -> c_int;
}

/// Opens a driver, and gives the file that its name led to.
///
/// # Safety
/// The driver's start-up code runs, and may start threads or crash. So the caller is a probe.
pub unsafe fn open_driver(driver: &Driver) -> Result<(Library, PathBuf), Problem> {
    // SAFETY: the caller's promise.
    unsafe { open_library(&driver.library) }.map_err(|error| {
        let error = printable_error(&error);
        let severity =
            if is_left_over(driver, &error) { Severity::Leftover } else { Severity::Failure };
        Problem::new(severity, format!("cannot load {error}"))
    })
}

/// Whether the library is missing or for another architecture, rather than broken.
fn is_left_over(driver: &Driver, load_error: &str) -> bool {
    let path = Path::new(&driver.library);
    if driver.library.as_encoded_bytes().contains(&b'/') {
        return path.try_exists().is_ok_and(|exists| !exists)
            || is_for_our_architecture(path) == Some(false);
    }
    // For a bare name, only the dynamic linker knows where it looked, and it gives no error code.
    // Its message starts with the bare name only if it found no usable file. Otherwise it starts
    // with the path that it found, or with the name of a missing dependency.
    load_error.starts_with(&(printable(&path.to_string_lossy()) + ": "))
}

/// Opens a library as a loader would, and gives the file that was found for `name`.
///
/// # Safety
/// The library's start-up code runs.
pub unsafe fn open_library(name: &OsStr) -> Result<(Library, PathBuf), libloading::Error> {
    /// The start of the C library's `link_map`.
    #[repr(C)]
    struct LinkMap {
        address: usize,
        path: *const c_char,
    }
    // SAFETY: the caller accepts the start-up code. The handle is live, and this request fills in
    // the address of a record that lasts as long as the library is open.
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

/// Refuses a program that could not load the proxy. `program` is `None` for `env`.
pub fn check_can_steer(program: Option<&OsStr>) -> Result<(), Failure> {
    match program.and_then(find_program) {
        Some(path) if is_for_our_architecture(&path) == Some(false) => {
            Err(Failure::Unenforceable(format!(
                "{} is a 32-bit program, or one for another processor, and cannot load the proxy \
                 driver. Use an opencl-target that was built as it was",
                brief(path.as_os_str().as_bytes())
            )))
        }
        _ => Ok(()),
    }
}

/// Gives `None` if it is no ELF file.
pub fn is_for_our_architecture(path: &Path) -> Option<bool> {
    const HEADER: usize = 20;
    unsafe extern "C" {
        /// The linker puts this at our own ELF header.
        safe static __ehdr_start: [u8; HEADER];
    }
    let mut header = [0; HEADER];
    // Opening a pipe could block for ever.
    File::open(Some(path).filter(|path| path.is_file())?).ok()?.read_exact(&mut header).ok()?;
    // The word size, the byte order and the machine.
    let is_ours = [4, 5, 18, 19].into_iter().all(|at| header[at] == __ehdr_start[at]);
    header.starts_with(b"\x7fELF").then_some(is_ours)
}
