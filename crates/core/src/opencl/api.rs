//! Finds platforms and devices: through the loader, through the layer below ours, or from
//! one driver directly.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use cl_sys::{cl_device_type, cl_int, cl_uint};

use super::code::Code;
use super::dispatch::{Dispatch, GetAddress, GetDeviceIds, GetInfo, GetPlatformIds};
use super::handle::{DeviceId, PlatformId};
use super::info::{Info, Properties, list, raw_parts};

/// The OpenCL 1.0 calls that discovery needs.
#[derive(Clone, Copy)]
pub struct Api {
    get_platform_ids: GetPlatformIds,
    get_platform_info: GetInfo,
    get_device_ids: GetDeviceIds,
    get_device_info: GetInfo,
    get_address: Option<GetAddress>,
}

impl Api {
    /// # Safety
    /// The table's entries are the OpenCL functions that they are named for.
    pub unsafe fn from_table(table: &Dispatch) -> Option<Self> {
        Some(Self {
            get_platform_ids: table.get_platform_ids?,
            get_platform_info: table.get_platform_info?,
            get_device_ids: table.get_device_ids?,
            get_device_info: table.get_device_info?,
            get_address: table.get_address,
        })
    }

    /// An address inside the library that these functions come from.
    pub fn address(&self) -> *const c_void {
        self.get_platform_ids as *const c_void
    }

    /// Whether it gives the status that only a loader with no driver gives.
    pub fn has_no_driver(&self) -> bool {
        // SAFETY: this asks only for the count.
        let status = unsafe { (self.get_platform_ids)(0, null_mut(), &mut 0) };
        Code(status) == Code::PLATFORM_NOT_FOUND
    }

    /// Having no driver is not an error.
    pub fn platforms(&self) -> Result<Vec<PlatformId>, Code> {
        // SAFETY: `from_table` was promised that this is the function.
        unsafe { platforms(self.get_platform_ids) }
    }

    /// Having no device is not an error.
    pub fn devices(
        &self,
        platform: PlatformId,
        types: cl_device_type,
    ) -> Result<Vec<DeviceId>, Code> {
        // SAFETY: the platform is live, and `handles` passes a buffer with its true length.
        unsafe {
            handles(Code::DEVICE_NOT_FOUND, |num_entries, out, count| {
                (self.get_device_ids)(platform.raw(), types, num_entries, out, count)
            })
        }
    }

    pub fn platform(&self, platform: PlatformId) -> impl Properties {
        // SAFETY: the handle is live, and `Info` passes a buffer with its true length.
        Info(move |name, value_size, value, size| unsafe {
            (self.get_platform_info)(platform.raw(), name, value_size, value, size)
        })
    }

    pub fn device(&self, device: DeviceId) -> impl Properties {
        // SAFETY: as in `platform`.
        Info(move |name, value_size, value, size| unsafe {
            (self.get_device_info)(device.raw(), name, value_size, value, size)
        })
    }

    /// The address of an extension function, or NULL.
    pub fn extension(&self, name: &CStr) -> *mut c_void {
        // SAFETY: the name is a C string.
        self.get_address.map_or(null_mut(), |get_address| unsafe { get_address(name.as_ptr()) })
    }

    /// The function `name` of our filter, if there is one.
    pub fn filter_keys(&self, name: &str) -> Option<impl Fn(DeviceId) -> Option<String> + use<>> {
        type GetKeys = unsafe extern "system" fn(*mut c_void) -> *const c_char;
        let address = self.extension(&CString::new(name).ok()?);
        // SAFETY: only our filter has a function of this name, and gives it this type.
        let get_keys = unsafe { std::mem::transmute::<*mut c_void, Option<GetKeys>>(address) }?;
        // SAFETY: it gives NULL, or a C string that lasts.
        Some(move |device: DeviceId| unsafe {
            let keys = get_keys(device.raw());
            (!keys.is_null()).then(|| CStr::from_ptr(keys).to_string_lossy().into_owned())
        })
    }

    pub fn platform_of(&self, device: DeviceId) -> Option<PlatformId> {
        let address = self.device(device).fixed(cl_sys::CL_DEVICE_PLATFORM).ok()?;
        // SAFETY: the driver's own answer to this question is a platform.
        unsafe { PlatformId::new(usize::from_ne_bytes(address) as *mut c_void) }
    }
}

/// # Safety
/// `call` is `clGetPlatformIDs`, or a driver's `clIcdGetPlatformIDsKHR`.
pub(super) unsafe fn platforms(call: GetPlatformIds) -> Result<Vec<PlatformId>, Code> {
    // SAFETY: `handles` passes a buffer with its true length, which the call fills with platforms.
    unsafe {
        handles(Code::PLATFORM_NOT_FOUND, |num_entries, out, count| call(num_entries, out, count))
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
        let (num_entries, out) = raw_parts(buffer);
        let mut count = num_entries as cl_uint;
        match Code::with_one_retry(|| call(num_entries as cl_uint, out.cast(), &mut count)) {
            Ok(()) => Ok(count as usize),
            // The count may be left unwritten.
            Err(code) if code == none => Ok(0),
            Err(code) => Err(code),
        }
    })?;
    Ok(found.into_iter().flatten().collect())
}
