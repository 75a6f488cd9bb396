//! Finds the calling thread's OpenGL context, using only libraries that the program loaded.

use std::ffi::{CStr, c_void};

use cl_sys::cl_context_properties;
use libloading::Library;

use crate::opencl::{ContextProperties, PlatformId};

type Handle = *mut c_void;

/// A current OpenGL context, as the OpenCL properties that name it.
pub struct GlContext([(cl_context_properties, Handle); 2]);

impl GlContext {
    pub fn properties(&self, platform: PlatformId) -> ContextProperties {
        // SAFETY: the window system gave these values, and their context is current.
        unsafe { ContextProperties::with(platform, self.0) }
    }
}

/// One way of binding OpenGL to a window system.
#[cfg(not(target_os = "macos"))]
struct Binding {
    libraries: &'static [&'static str],
    current_context: &'static CStr,
    current_display: &'static CStr,
    display_property: cl_context_properties,
}

#[cfg(not(target_os = "macos"))]
const BINDINGS: &[Binding] = &[
    #[cfg(unix)]
    Binding {
        libraries: &["libGLX.so.0", "libGL.so.1"],
        current_context: c"glXGetCurrentContext",
        current_display: c"glXGetCurrentDisplay",
        display_property: 0x200A,
    },
    #[cfg(windows)]
    Binding {
        libraries: &["opengl32.dll"],
        current_context: c"wglGetCurrentContext",
        current_display: c"wglGetCurrentDC",
        display_property: 0x200B,
    },
    Binding {
        libraries: &[if cfg!(windows) { "libEGL.dll" } else { "libEGL.so.1" }],
        current_context: c"eglGetCurrentContext",
        current_display: c"eglGetCurrentDisplay",
        display_property: 0x2009,
    },
];

#[cfg(not(target_os = "macos"))]
pub fn current_context() -> Option<GlContext> {
    const GL_CONTEXT: cl_context_properties = 0x2008;
    BINDINGS.iter().find_map(|binding| {
        binding.libraries.iter().find_map(|name| {
            let library = already_loaded(name)?;
            let context = current(&library, binding.current_context)?;
            let display = current(&library, binding.current_display)?;
            Some(GlContext([(GL_CONTEXT, context), (binding.display_property, display)]))
        })
    })
}

#[cfg(target_os = "macos")]
pub fn current_context() -> Option<GlContext> {
    const CGL_SHARE_GROUP: cl_context_properties = 0x1000_0000;
    let library = already_loaded("/System/Library/Frameworks/OpenGL.framework/OpenGL")?;
    let context = current(&library, c"CGLGetCurrentContext")?;
    // SAFETY: CGL gives the function this type, and the context is current.
    let group = unsafe {
        library.get::<unsafe extern "C" fn(Handle) -> Handle>(c"CGLGetShareGroup").ok()?(context)
    };
    (!group.is_null()).then_some(GlContext([(CGL_SHARE_GROUP, group), (0, std::ptr::null_mut())]))
}

fn current(library: &Library, getter: &CStr) -> Option<Handle> {
    // SAFETY: every getter named in this file takes nothing and returns a handle or NULL.
    let handle = unsafe { library.get::<unsafe extern "system" fn() -> Handle>(getter).ok()?() };
    (!handle.is_null()).then_some(handle)
}

fn already_loaded(name: &str) -> Option<Library> {
    #[cfg(unix)]
    // SAFETY: RTLD_NOLOAD runs no initialiser.
    let library = unsafe {
        libloading::os::unix::Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD)
    };
    #[cfg(windows)]
    let library = libloading::os::windows::Library::open_already_loaded(name);
    library.ok().map(Library::from)
}
