//! What the libraries need of Linux.

mod linked;
mod objects;
mod sockets;

use std::ffi::{OsStr, c_void};
use std::io;

use cl_sys::cl_context_properties;
use libloading::Library;
pub use linked::linked_function;
pub use objects::{Caller, caller, file_of, loader_in_use, replace_entry};
pub use sockets::{connect_abstract, receive_descriptor, send_descriptor};

use super::gl_binding::Binding;
use super::unix::already_loaded;

pub const SYSTEM_LOADER: &str = "libOpenCL.so.1";
/// These two follow the sentence that says that there is no device.
pub const TO_GET_A_DRIVER: &str = " If no driver is installed, install your GPU maker's, or PoCL to run on the CPU \
    (Debian and Ubuntu: pocl-opencl-icd; Fedora and Arch: pocl).";
/// The command says what is wrong with each card, so there is no need to guess.
pub const IF_A_DRIVER_OFFERS_NOTHING: &str = "";

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

/// Keeps the loader that is calling the proxy from opening any other driver. Here the loader's
/// variables have done that already.
pub fn confine_loader() -> io::Result<()> {
    Ok(())
}

/// Opens a driver in the proxy, as a loader would.
///
/// # Safety
/// The driver's own start-up code runs.
pub unsafe fn open_driver(library: &OsStr) -> Result<Library, libloading::Error> {
    // SAFETY: the caller's promise.
    unsafe { Library::new(library) }
}

/// How many of the machine's PCI domains have a GPU of `vendor` at this bus and device number,
/// whether or not this process may use it. 0 means that the system does not say.
pub fn cards_in_slot(vendor: u32, bus: u32, device: u32) -> usize {
    const DISPLAY_OR_ACCELERATOR: [&str; 2] = ["0x03", "0x12"];
    let slot = format!(":{bus:02x}:{device:02x}.");
    let entries = std::fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten();
    let domains = entries.filter_map(|entry| {
        let domain = entry.file_name().to_str()?.split_once(&slot)?.0.to_owned();
        let read = |name| std::fs::read_to_string(entry.path().join(name)).ok();
        let is_gpu = DISPLAY_OR_ACCELERATOR.contains(&read("class")?.get(..4)?);
        (is_gpu && read("vendor")?.trim() == format!("{vendor:#06x}")).then_some(domain)
    });
    std::collections::BTreeSet::from_iter(domains).len()
}

/// Flushes only C's stdout. Flushing every stream would wait for the lock of a thread that is
/// blocked reading stdin.
pub fn flush_c_stdout() {
    // SAFETY: the C library defines `stdout` as a stream.
    unsafe { libc::fflush(stdout) };
}

/// Whether this thread's destructors run before the process's `atexit` handlers.
pub fn thread_ends_before_atexit() -> bool {
    // SAFETY: neither call has a precondition.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() }
}

pub fn current_gl_context() -> Option<[(cl_context_properties, *mut c_void); 2]> {
    let glx = |library| Binding {
        library,
        current_context: c"glXGetCurrentContext",
        current_display: c"glXGetCurrentDisplay",
        display_property: 0x200A,
    };
    [glx("libGLX.so.0"), glx("libGL.so.1"), Binding::egl("libEGL.so.1")]
        .iter()
        .find_map(|binding| binding.current(&already_loaded(binding.library)?))
}
