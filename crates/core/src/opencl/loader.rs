//! The OpenCL loader, found at run time so that a program starts on a machine without one.

use std::ffi::{CStr, OsStr, c_char, c_void};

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
}

impl Loader {
    /// The loader that the process already uses, or else the system's. While there is none, each
    /// call looks again, since the program may yet open one.
    pub fn get() -> Option<&'static Self> {
        Self::get_or(os::loader_in_use)
    }

    /// Settles on the loader that the loaded library `caller` makes its OpenCL calls through. This
    /// has to come before any other use. Gives whether there is such a loader.
    pub fn share_with(caller: &OsStr) -> bool {
        let Some(loader) = os::loader_of(caller) else { return false };
        Self::get_or(|| Some(loader)).is_some()
    }

    /// A loader that the whole process is linked with comes first, as it does for every library.
    fn get_or(in_use: impl FnOnce() -> Option<Library>) -> Option<&'static Self> {
        static LOADER: OnceBox<Loader> = OnceBox::new();
        // SAFETY: opening a loader starts no driver.
        let system = || Self::in_library(unsafe { Library::new(os::SYSTEM_LOADER) }.ok()?);
        let in_use = || Self::in_library(in_use()?);
        let find = || Self::linked().or_else(in_use).or_else(system);
        LOADER.get_or_try_init(|| find().map(Box::new).ok_or(())).ok()
    }

    fn linked() -> Option<Self> {
        #[cfg(target_os = "linux")]
        return Self::new(os::linked_function);
        #[cfg(not(target_os = "linux"))]
        None
    }

    fn in_library(library: Library) -> Option<Self> {
        // SAFETY: the library stays open if it is used.
        let loader = Self::new(|name| unsafe { function(&library, name) })?;
        std::mem::forget(library);
        Some(loader)
    }

    fn new(address_of: impl Fn(&CStr) -> Option<*mut c_void>) -> Option<Self> {
        /// # Safety
        /// `F` is the function's type.
        unsafe fn find<F>(
            address_of: impl Fn(&CStr) -> Option<*mut c_void>,
            name: &CStr,
        ) -> Option<F> {
            // SAFETY: the caller's promise.
            address_of(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
        }
        // SAFETY: OpenCL gives each function the type of its field.
        unsafe {
            let table = Dispatch {
                get_platform_ids: find(&address_of, c"clGetPlatformIDs"),
                get_platform_info: find(&address_of, c"clGetPlatformInfo"),
                get_device_ids: find(&address_of, c"clGetDeviceIDs"),
                get_device_info: find(&address_of, c"clGetDeviceInfo"),
                get_address: find(&address_of, c"clGetExtensionFunctionAddress"),
                ..Dispatch::EMPTY
            };
            Some(Self {
                api: Api::from_table(&table)?,
                create_context: find(&address_of, c"clCreateContext")?,
                get_context_info: find(&address_of, c"clGetContextInfo")?,
                create_program: find(&address_of, c"clCreateProgramWithSource")?,
                build_program: find(&address_of, c"clBuildProgram")?,
                get_build_info: find(&address_of, c"clGetProgramBuildInfo")?,
                release_program: find(&address_of, c"clReleaseProgram")?,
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
