//! Windows.

use std::borrow::Cow;
use std::ffi::{CStr, c_void};
use std::io::Write;

use cl_sys::cl_context_properties;
use libloading::Library;

use super::gl_binding::Binding;

pub const SYSTEM_LOADER: &str = "OpenCL.dll";

fn already_loaded(name: &str) -> Option<Library> {
    libloading::os::windows::Library::open_already_loaded(name).ok().map(Library::from)
}

pub fn loader_in_use() -> Option<Library> {
    already_loaded(SYSTEM_LOADER)
}

/// The program may have another C runtime than ours, with its own copy of the environment, so
/// this asks the system.
fn variable(name: &str) -> Vec<u8> {
    std::env::var_os(name).unwrap_or_default().into_encoded_bytes()
}

/// Shows `read` a variable's value, which is empty if it is unset.
pub fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    read(&variable(&name.to_string_lossy()))
}

pub fn with_variables<const N: usize, T>(
    names: &[&str; N],
    read: impl FnOnce([Cow<[u8]>; N]) -> T,
) -> T {
    read(names.map(|name| variable(name).into()))
}

pub fn write_error(bytes: &[u8]) -> std::io::Result<()> {
    std::io::stderr().write_all(bytes)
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
