//! Safe wrappers for contexts and programs, which only the C functions create.

use std::ffi::{CStr, c_void};
use std::ptr::{NonNull, null, null_mut};

use cl_sys::{cl_context, cl_context_properties, cl_int, cl_program};

use super::code::{CallError, Code};
use super::handle::{DeviceId, PlatformId};
use super::info::{Info, Properties};
use super::loader::Loader;
use crate::os;

/// A zero-terminated list: the platform, and room for the two properties of an OpenGL context.
pub struct ContextProperties([cl_context_properties; 7]);

impl ContextProperties {
    pub fn new(platform: PlatformId) -> Self {
        Self::with(platform, [(0, null_mut()); 2])
    }

    fn with(platform: PlatformId, more: [(cl_context_properties, *mut c_void); 2]) -> Self {
        let [(first, first_value), (second, second_value)] = more;
        let name = cl_sys::CL_CONTEXT_PLATFORM as _;
        Self([name, platform.raw() as _, first, first_value as _, second, second_value as _, 0])
    }

    pub(super) fn as_ptr(&self) -> *const cl_context_properties {
        self.0.as_ptr()
    }
}

/// The calling thread's OpenGL context, as the OpenCL properties that name it.
pub struct GlContext([(cl_context_properties, *mut c_void); 2]);

impl GlContext {
    /// Looks only in libraries that the program has loaded.
    pub fn current() -> Option<Self> {
        os::current_gl_context().map(Self)
    }

    pub fn is_egl(&self) -> bool {
        const EGL_DISPLAY: cl_context_properties = 0x2009;
        self.0.iter().any(|&(name, _)| name == EGL_DISPLAY)
    }

    pub fn properties(&self, platform: PlatformId) -> ContextProperties {
        ContextProperties::with(platform, self.0)
    }
}

/// A context that belongs to our caller.
#[derive(Clone, Copy)]
pub struct Context(NonNull<c_void>);

impl Context {
    /// # Safety
    /// `raw` is NULL, or a context that outlives the result.
    pub unsafe fn new(raw: cl_context) -> Option<Self> {
        NonNull::new(raw).map(Self)
    }

    pub fn create(properties: &ContextProperties, device: DeviceId) -> Result<Self, CallError> {
        let create = loader()?.create_context;
        // SAFETY: the properties are terminated, and the list holds one live device.
        created("clCreateContext", |status| unsafe {
            create(properties.as_ptr(), 1, &device.raw(), None, null_mut(), status)
        })
        .map(Self)
    }

    pub fn raw(self) -> cl_context {
        self.0.as_ptr()
    }

    pub fn devices(self) -> Result<Vec<DeviceId>, CallError> {
        let ask = loader()?.get_context_info;
        // SAFETY: the context is live, and `Info` passes a buffer with its true length.
        let info = Info(|name, value_size, value, size| unsafe {
            ask(self.raw(), name, value_size, value, size)
        });
        // SAFETY: this property is a list of devices.
        unsafe { device_list(&info, cl_sys::CL_CONTEXT_DEVICES) }
            .map_err(|code| code.during("clGetContextInfo"))
    }
}

/// A program, released when dropped.
pub struct Program(NonNull<c_void>, &'static Loader);

impl Program {
    pub fn create(context: Context, source: &CStr) -> Result<Self, CallError> {
        let loader = loader()?;
        // SAFETY: with no lengths, the one source is read as the C string that it is.
        created("clCreateProgramWithSource", |status| unsafe {
            (loader.create_program)(context.raw(), 1, &source.as_ptr(), null(), status)
        })
        .map(|program| Self(program, loader))
    }

    /// Builds for every device of the context.
    pub fn build(&self, options: Option<&CStr>) -> Result<(), CallError> {
        let options = options.map_or(null(), CStr::as_ptr);
        // SAFETY: the program is live, and the options are NULL or a C string.
        let status = unsafe {
            (self.1.build_program)(self.0.as_ptr(), 0, null(), options, None, null_mut())
        };
        Code::check(status).map_err(|code| code.during("clBuildProgram"))
    }

    pub fn log(&self, device: DeviceId) -> Result<Vec<u8>, CallError> {
        // SAFETY: both handles are live, and `Info` passes a buffer with its true length.
        Info(|name, value_size, value, size| unsafe {
            (self.1.get_build_info)(self.0.as_ptr(), device.raw(), name, value_size, value, size)
        })
        .bytes(cl_sys::CL_PROGRAM_BUILD_LOG)
        .map_err(|code| code.during("clGetProgramBuildInfo"))
    }

    pub fn into_raw(self) -> cl_program {
        std::mem::ManuallyDrop::new(self).0.as_ptr()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: we hold the only reference.
        unsafe { (self.1.release_program)(self.0.as_ptr()) };
    }
}

fn loader() -> Result<&'static Loader, CallError> {
    Loader::get().ok_or_else(|| Code::PLATFORM_NOT_FOUND.during("opening the OpenCL loader"))
}

fn created(
    call: &'static str,
    create: impl FnOnce(*mut cl_int) -> *mut c_void,
) -> Result<NonNull<c_void>, CallError> {
    let mut status = cl_sys::CL_SUCCESS;
    let object = create(&mut status);
    Code::check(status)
        .and_then(|()| NonNull::new(object).ok_or(Code::OUT_OF_HOST_MEMORY))
        .map_err(|code| code.during(call))
}

/// # Safety
/// The property `name` is a list of device handles.
pub(super) unsafe fn device_list(
    info: &impl Properties,
    name: cl_sys::cl_uint,
) -> Result<Vec<DeviceId>, Code> {
    let bytes = info.bytes(name)?;
    let (addresses, _) = bytes.as_chunks();
    Ok(addresses
        .iter()
        // SAFETY: the caller's promise.
        .filter_map(|&address| unsafe { DeviceId::new(usize::from_ne_bytes(address) as _) })
        .collect())
}
