//! Facts about a device that the caller already holds.

use std::ffi::c_char;
use std::sync::Arc;

use cl_sys::{cl_device_id, cl_uint};

use crate::device::{Device, Platform, Version, usable_version};
use crate::guard::guard;
use crate::opencl::{Api, DeviceId};

/// Writes one line on a device: its name, type, platform, OpenCL version and memory.
///
/// As with snprintf, at most size bytes are written, the NUL included, and the result is the
/// whole line's length; buffer may be NULL. A NULL or invalid device gives "" and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_describe(
    device_id: cl_device_id,
    buffer: *mut c_char,
    size: usize,
) -> usize {
    let describe = || {
        // SAFETY: the handle is NULL or a live device.
        let device = unsafe { DeviceId::new(device_id) }?;
        let api = Api::LOADER;
        let platform = Platform::read(&api.platform(api.platform_of(device)?), 0, Vec::new());
        Some(Device::read(&api.device(device), Arc::new(platform), 0).describe())
    };
    let line = guard(describe, |_| None).unwrap_or_default();
    if !buffer.is_null() && size > 0 {
        let length = line.len().min(size - 1);
        // SAFETY: the buffer holds `size` bytes, and `length` is less.
        unsafe {
            buffer.copy_from_nonoverlapping(line.as_ptr().cast(), length);
            buffer.add(length).write(0);
        }
    }
    line.len()
}

/// The OpenCL version that is safe to use on a device: the lower of its own and its platform's,
/// spelled as CL_TARGET_OPENCL_VERSION is (100, 120, 300). Returns 0 on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_device_version(device_id: cl_device_id) -> cl_uint {
    let version = || {
        // SAFETY: the handle is NULL or a live device.
        let device = unsafe { DeviceId::new(device_id) }?;
        let api = Api::LOADER;
        usable_version(&api.platform(api.platform_of(device)?), &api.device(device))
    };
    guard(version, |_| None).map_or(0, Version::code)
}
