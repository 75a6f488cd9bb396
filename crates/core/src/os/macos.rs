//! What the library needs of macOS.

use std::ffi::c_void;
use std::ptr::null_mut;

use cl_sys::cl_context_properties;
use libloading::Library;

use super::unix::already_loaded;

pub const SYSTEM_LOADER: &str = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
/// These two follow the sentence that says that there is no device.
pub const TO_GET_A_DRIVER: &str =
    " Apple's framework offers none here, as happens in a virtual machine.";
pub const IF_A_DRIVER_OFFERS_NOTHING: &str = "";

/// An ICD loader that the program brought, if it uses one in place of Apple's framework.
pub fn loader_in_use() -> Option<Library> {
    ["libOpenCL.1.dylib", "libOpenCL.dylib"].into_iter().find_map(already_loaded)
}

pub fn flush_c_stdout() {
    // SAFETY: NULL stands for every stream.
    unsafe { libc::fflush(null_mut()) };
}

/// Whether this thread's destructors run before the process's `atexit` handlers.
pub fn thread_ends_before_atexit() -> bool {
    // SAFETY: the call has no precondition.
    unsafe { libc::pthread_main_np() != 0 }
}

pub fn current_gl_context() -> Option<[(cl_context_properties, *mut c_void); 2]> {
    type Handle = *mut c_void;
    const CGL_SHARE_GROUP: cl_context_properties = 0x1000_0000;
    let library = already_loaded("/System/Library/Frameworks/OpenGL.framework/OpenGL")?;
    // SAFETY: CGL gives the functions these types, and the second gets a current context.
    let group = unsafe {
        let current = library.get::<unsafe extern "C" fn() -> Handle>(c"CGLGetCurrentContext");
        let group = library.get::<unsafe extern "C" fn(Handle) -> Handle>(c"CGLGetShareGroup");
        group.ok()?(Some(current.ok()?()).filter(|context| !context.is_null())?)
    };
    (!group.is_null()).then_some([(CGL_SHARE_GROUP, group), (0, null_mut())])
}
