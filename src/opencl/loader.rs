//! The OpenCL loader, found at run time so that a program starts on a machine without one.

use std::ffi::{CStr, c_char, c_void};

use cl_sys::{cl_context, cl_device_id, cl_int, cl_program, cl_uint};
use libloading::Library;
use once_cell::race::OnceBox;

use super::api::Api;
use super::dispatch::{CreateContext, Dispatch, GetInfo};
use crate::os;

type CreateProgram = unsafe extern "system" fn(
    cl_context,
    cl_uint,
    *const *const c_char,
    *const usize,
    *mut cl_int,
) -> cl_program;
type BuildProgram = unsafe extern "system" fn(
    cl_program,
    cl_uint,
    *const cl_device_id,
    *const c_char,
    Option<unsafe extern "system" fn(cl_program, *mut c_void)>,
    *mut c_void,
) -> cl_int;
type GetBuildInfo = unsafe extern "system" fn(
    cl_program,
    cl_device_id,
    cl_uint,
    usize,
    *mut c_void,
    *mut usize,
) -> cl_int;

/// The functions that we call, all of them from OpenCL 1.0.
pub struct Loader {
    pub api: Api,
    pub(super) create_context: CreateContext,
    pub(super) get_context_info: GetInfo,
    pub(super) create_program: CreateProgram,
    pub(super) build_program: BuildProgram,
    pub(super) get_build_info: GetBuildInfo,
    pub(super) release_program: unsafe extern "system" fn(cl_program) -> cl_int,
    _library: Library,
}

impl Loader {
    /// The loader that the process already uses, or else the system's. While there is none, each
    /// call looks again, since the program may yet open one.
    pub fn get() -> Option<&'static Self> {
        static LOADER: OnceBox<Loader> = OnceBox::new();
        // SAFETY: opening a loader starts no driver.
        let system = || Self::from(unsafe { Library::new(os::SYSTEM_LOADER) }.ok()?);
        let find = || os::loader_in_use().and_then(Self::from).or_else(system);
        LOADER.get_or_try_init(|| find().map(Box::new).ok_or(())).ok()
    }

    fn from(library: Library) -> Option<Self> {
        // SAFETY: OpenCL gives each function the type of its field, and the library stays open.
        unsafe {
            let table = Dispatch {
                get_platform_ids: function(&library, c"clGetPlatformIDs"),
                get_platform_info: function(&library, c"clGetPlatformInfo"),
                get_device_ids: function(&library, c"clGetDeviceIDs"),
                get_device_info: function(&library, c"clGetDeviceInfo"),
                get_address: function(&library, c"clGetExtensionFunctionAddress"),
                ..Dispatch::EMPTY
            };
            Some(Self {
                api: Api::from_table(&table)?,
                create_context: function(&library, c"clCreateContext")?,
                get_context_info: function(&library, c"clGetContextInfo")?,
                create_program: function(&library, c"clCreateProgramWithSource")?,
                build_program: function(&library, c"clBuildProgram")?,
                get_build_info: function(&library, c"clGetProgramBuildInfo")?,
                release_program: function(&library, c"clReleaseProgram")?,
                _library: library,
            })
        }
    }
}

/// # Safety
/// `F` is the function's type, and the result is not called after the library is closed.
pub(super) unsafe fn function<F: Copy>(library: &Library, name: &CStr) -> Option<F> {
    // SAFETY: the caller's promise.
    unsafe { library.get::<F>(name) }.ok().map(|symbol| *symbol)
}
