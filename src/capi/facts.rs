//! The C functions that describe a device which the caller already has.

use std::ffi::c_char;

use cl_sys::{cl_device_id, cl_uint};
use opencl_target_core::device::Version;
use opencl_target_core::guard::guard;

use super::convert::put_text;
use crate::select::DeviceHandle;

/// # Safety
/// `device` is NULL or a live device.
unsafe fn ask<T>(device: cl_device_id, ask: impl FnOnce(DeviceHandle) -> Option<T>) -> Option<T> {
    // SAFETY: the caller's promise.
    guard(|| ask(unsafe { DeviceHandle::from_raw(device) }?), |_| None)
}

/// Writes one line on a device: its name, type, platform, OpenCL version and memory.
///
/// As with snprintf, at most size bytes are written, the NUL included, and the result is the
/// whole line's length; buffer may be NULL. device_id must be NULL or a live device. NULL, or a
/// device that its driver no longer answers for, gives "" and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_describe(
    device_id: cl_device_id,
    buffer: *mut c_char,
    size: usize,
) -> usize {
    // SAFETY: the handle is NULL or a live device, and the buffer is NULL or holds `size` bytes.
    unsafe {
        let line = ask(device_id, |device| Some(device.to_string()));
        put_text(&line.unwrap_or_default(), buffer, size)
    }
}

/// Writes a target that selects this device in later processes, for saving in settings. It
/// outlives reordering, and other devices coming and going, as far as the driver's facts allow.
/// Otherwise it selects nothing, rather than another device.
///
/// It is written and counted as by opencl_target_describe, and is shorter than 128 bytes. NULL,
/// a sub-device, or a device that its driver fails to describe gives "" and 0. Do not save that:
/// "" selects the best device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_identify(
    device_id: cl_device_id,
    buffer: *mut c_char,
    size: usize,
) -> usize {
    // SAFETY: the handle is NULL or a live device, and the buffer is NULL or holds `size` bytes.
    unsafe {
        put_text(&ask(device_id, |device| device.identify()).unwrap_or_default(), buffer, size)
    }
}

/// The OpenCL version that is safe to use on a device: the lower of its own and its platform's,
/// spelled as CL_TARGET_OPENCL_VERSION is (100, 120, 300). Returns 0 on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_device_version(device_id: cl_device_id) -> cl_uint {
    // SAFETY: the handle is NULL or a live device.
    unsafe { ask(device_id, |device| device.usable_version()) }.map_or(0, Version::code)
}
