//! What the libraries need of Windows.

mod confine;
mod exports;
mod module;

use std::ffi::{CStr, OsStr, OsString, c_void};
use std::io::{self, Write};
use std::path::Path;

use cl_sys::cl_context_properties;
pub use confine::{confine, confine_loader, refused_drivers};
pub use exports::obeys;
use libloading::Library;
use libloading::os::windows;
pub use module::{Module, replace_entry};

use super::gl_binding::Binding;

pub const SYSTEM_LOADER: &str = "OpenCL.dll";
/// These two follow the sentence that says that there is no device.
pub const TO_GET_A_DRIVER: &str = " Install the driver from your GPU's maker, which brings OpenCL. To run on the \
    CPU, install Intel's CPU Runtime for OpenCL.";
pub const IF_A_DRIVER_OFFERS_NOTHING: &str = " Check in Device Manager that the GPU is enabled, and install \
    the newest driver from its maker.";

/// Opens a library only if the process has loaded it already.
pub fn already_loaded(name: impl AsRef<OsStr>) -> Option<Library> {
    windows::Library::open_already_loaded(name.as_ref()).ok().map(Library::from)
}

pub fn loader_in_use() -> Option<Library> {
    already_loaded(SYSTEM_LOADER)
}

/// The DLL from which the loaded DLL `caller` imports OpenCL. Python's wheels rename theirs.
pub fn loader_of(caller: &OsStr) -> Option<Library> {
    let handle = windows::Library::open_already_loaded(caller).ok()?.into_raw();
    let imports = Module::holding(handle as _)?.imports().ok()?;
    let (_, entry) = imports.into_iter().find(|(name, _)| name == b"clGetPlatformIDs")?;
    // SAFETY: the entry is in the table of a DLL that we have just opened and never close.
    already_loaded(Module::holding(unsafe { *entry })?.file())
}

/// The proxy never needs to tell loaders apart here, since each opens it only once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {}

pub fn caller() -> Option<Caller> {
    None
}

/// Opens a driver as a loader would, which finds the driver's own libraries beside it.
///
/// # Safety
/// The driver's own start-up code runs.
pub unsafe fn open_driver(library: &OsStr) -> Result<Library, libloading::Error> {
    // That search is defined only for a whole path, written with backslashes.
    let whole = std::path::absolute(library).ok().filter(|_| Path::new(library).is_absolute());
    let (name, flags) = match &whole {
        Some(path) => (path.as_os_str(), windows::LOAD_WITH_ALTERED_SEARCH_PATH),
        None => (library, 0),
    };
    // SAFETY: the caller's promise.
    unsafe { windows::Library::load_with_flags(name, flags) }.map(Library::from)
}

/// Undoes [`OsStr::as_encoded_bytes`] for any text that is valid Unicode.
pub fn os_string(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Shows `read` a variable's value, which is empty if it is unset. The program may have another C
/// runtime than ours, with its own copy of the environment, so this asks the system.
pub fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    read(std::env::var_os(&*name.to_string_lossy()).unwrap_or_default().as_encoded_bytes())
}

pub fn write_error(bytes: &[u8]) -> io::Result<()> {
    io::stderr().write_all(bytes)
}

/// Windows has no SIGPIPE.
pub fn ignore_broken_pipes() {}

pub fn flush_c_stdout() {
    // SAFETY: NULL stands for every stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Whether this thread's destructors run before the process's `atexit` handlers.
pub fn thread_ends_before_atexit() -> bool {
    false
}

pub fn current_gl_context() -> Option<[(cl_context_properties, *mut c_void); 2]> {
    let wgl = Binding {
        library: "opengl32.dll",
        current_context: c"wglGetCurrentContext",
        current_display: c"wglGetCurrentDC",
        display_property: 0x200B,
    };
    [wgl, Binding::egl("libEGL.dll")]
        .iter()
        .find_map(|binding| binding.current(&already_loaded(binding.library)?))
}
