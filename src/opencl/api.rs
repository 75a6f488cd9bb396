//! Finds platforms and devices: through the loader, through the layer below ours, or from
//! one driver directly.

use std::ffi::{CStr, c_void};

use cl_sys::{cl_device_type, cl_int, cl_uint};

use super::dispatch::{GetAddress, GetDeviceIds, GetInfo, GetPlatformIds};
use super::info::{Info, raw_parts};
use super::{Code, DeviceId, Dispatch, PlatformId, Properties, list};

unsafe extern "system" {
    // cl-sys declares this one without its return type.
    fn clGetExtensionFunctionAddress(name: *const std::ffi::c_char) -> *mut c_void;
}

/// The four OpenCL 1.0 calls that discovery needs.
#[derive(Clone, Copy)]
pub struct Api {
    get_platform_ids: GetPlatformIds,
    get_platform_info: GetInfo,
    get_device_ids: GetDeviceIds,
    get_device_info: GetInfo,
}

impl Api {
    pub const LOADER: Self = Self {
        get_platform_ids: cl_sys::clGetPlatformIDs,
        get_platform_info: cl_sys::clGetPlatformInfo,
        get_device_ids: cl_sys::clGetDeviceIDs,
        get_device_info: cl_sys::clGetDeviceInfo,
    };

    /// # Safety
    /// The table's entries are the OpenCL functions that they are named for.
    pub unsafe fn from_table(table: &Dispatch) -> Option<Self> {
        Some(Self {
            get_platform_ids: table.get_platform_ids?,
            get_platform_info: table.get_platform_info?,
            get_device_ids: table.get_device_ids?,
            get_device_info: table.get_device_info?,
        })
    }

    /// Calls one driver with no loader or layer in between, and gives its platforms. A library
    /// that is no OpenCL driver gives `CL_INVALID_OPERATION`, and one with no platform
    /// `CL_PLATFORM_NOT_FOUND_KHR`.
    pub fn of_driver(
        library: &'static libloading::Library,
    ) -> Result<(Self, Vec<PlatformId>), Code> {
        // SAFETY: `cl_khr_icd` gives both functions these types, and the library stays loaded.
        let get_platform_ids = unsafe {
            let get_address = library
                .get::<GetAddress>(c"clGetExtensionFunctionAddress")
                .map_err(|_| Code::INVALID_OPERATION)?;
            let address = get_address(c"clIcdGetPlatformIDsKHR".as_ptr());
            std::mem::transmute::<*mut c_void, Option<GetPlatformIds>>(address)
        };
        let listing = Self {
            get_platform_ids: get_platform_ids.ok_or(Code::INVALID_OPERATION)?,
            ..Self::LOADER
        };
        let platforms = listing.platforms()?;
        let first = platforms.first().ok_or(Code::PLATFORM_NOT_FOUND)?;
        // SAFETY: a driver's handle points to its table, which starts with these four entries.
        unsafe {
            let mut table = Dispatch::copy_of(*first.raw().cast(), 4);
            table.get_platform_ids = get_platform_ids;
            Ok((Self::from_table(&table).ok_or(Code::INVALID_OPERATION)?, platforms))
        }
    }

    /// The loader's address for an extension function, or NULL.
    pub(super) fn loader_extension(name: &CStr) -> *mut c_void {
        // SAFETY: the name is a C string.
        unsafe { clGetExtensionFunctionAddress(name.as_ptr()) }
    }

    pub fn loader_is_ocl_icd() -> bool {
        type GetLoaderInfo =
            unsafe extern "system" fn(cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
        const LOADER_VENDOR: cl_uint = 4;
        // Khronos's newer loaders have this function too.
        let address = Self::loader_extension(c"clGetICDLoaderInfoOCLICD");
        // SAFETY: `cl_loader_info` gives the function this type, and `Info` passes a buffer with
        // its true length.
        let vendor = unsafe {
            std::mem::transmute::<*mut c_void, Option<GetLoaderInfo>>(address).and_then(|ask| {
                Info(|name, room, value, size| ask(name, room, value, size))
                    .text(LOADER_VENDOR)
                    .ok()
            })
        };
        vendor.is_some_and(|vendor| vendor.starts_with(b"OCL Icd"))
    }

    /// Having no driver is not an error.
    pub fn platforms(&self) -> Result<Vec<PlatformId>, Code> {
        // SAFETY: `handles` passes a buffer with its true length, and the call fills it
        // with platforms.
        unsafe {
            handles(Code::PLATFORM_NOT_FOUND, |room, out, count| {
                (self.get_platform_ids)(room, out, count)
            })
        }
    }

    /// Having no device is not an error.
    pub fn devices(
        &self,
        platform: PlatformId,
        types: cl_device_type,
    ) -> Result<Vec<DeviceId>, Code> {
        // SAFETY: as in `platforms`, with a live platform.
        unsafe {
            handles(Code::DEVICE_NOT_FOUND, |room, out, count| {
                (self.get_device_ids)(platform.raw(), types, room, out, count)
            })
        }
    }

    pub fn platform(&self, platform: PlatformId) -> impl Properties {
        // SAFETY: the handle is live, and `Info` passes a buffer with its true length.
        Info(move |name, room, value, size| unsafe {
            (self.get_platform_info)(platform.raw(), name, room, value, size)
        })
    }

    pub fn device(&self, device: DeviceId) -> impl Properties {
        // SAFETY: as in `platform`.
        Info(move |name, room, value, size| unsafe {
            (self.get_device_info)(device.raw(), name, room, value, size)
        })
    }

    pub fn platform_of(&self, device: DeviceId) -> Option<PlatformId> {
        let address = self.device(device).fixed(cl_sys::CL_DEVICE_PLATFORM)?;
        // SAFETY: the driver's own answer to this question is a platform.
        unsafe { PlatformId::new(usize::from_ne_bytes(address) as *mut c_void) }
    }
}

/// Lists handles through a `clGet*IDs` call, to which `none` means an empty list.
///
/// # Safety
/// `H` is the handle type that `call` writes.
unsafe fn handles<H: Copy>(
    none: Code,
    call: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int,
) -> Result<Vec<H>, Code> {
    let found = list(None::<H>, |buffer| {
        let (room, out) = raw_parts(buffer);
        let mut count = room as cl_uint;
        match Code::check(call(count, out.cast(), &mut count)) {
            Ok(()) => Ok(count as usize),
            // The count may be left unwritten.
            Err(code) if code == none => Ok(0),
            Err(code) => Err(code),
        }
    })?;
    Ok(found.into_iter().flatten().collect())
}
