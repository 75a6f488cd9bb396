//! Finds the calling thread's OpenGL context through GLX, EGL or WGL.

use std::ffi::{CStr, c_void};

use cl_sys::cl_context_properties;
use libloading::Library;

const GL_CONTEXT: cl_context_properties = 0x2008;

/// One way of binding OpenGL to a window system.
pub struct Binding {
    pub library: &'static str,
    pub current_context: &'static CStr,
    pub current_display: &'static CStr,
    pub display_property: cl_context_properties,
}

impl Binding {
    pub const fn egl(library: &'static str) -> Self {
        Self {
            library,
            current_context: c"eglGetCurrentContext",
            current_display: c"eglGetCurrentDisplay",
            display_property: 0x2009,
        }
    }

    /// The OpenCL properties that name the current context, if this binding made it.
    pub fn current(&self, library: &Library) -> Option<[(cl_context_properties, *mut c_void); 2]> {
        let ask = |getter: &CStr| {
            // SAFETY: both getters take nothing, and return a handle or NULL.
            let handle = unsafe {
                library.get::<unsafe extern "system" fn() -> *mut c_void>(getter).ok()?()
            };
            (!handle.is_null()).then_some(handle)
        };
        let context = ask(self.current_context)?;
        Some([(GL_CONTEXT, context), (self.display_property, ask(self.current_display)?)])
    }
}
