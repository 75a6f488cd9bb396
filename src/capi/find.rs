//! The C functions that select a device without ever printing or aborting. They return a status
//! code, and leave the reason for `opencl_target_last_error`.

use std::ffi::c_char;
use std::ptr::null_mut;

use cl_sys::{cl_device_id, cl_int, cl_platform_id, cl_uint};
use opencl_target_core::guard::guard;
use opencl_target_core::opencl::{Code, put, reply};
use opencl_target_core::query::Extent;

use super::convert::{put_handles, reporting, select};
use super::last;
use crate::context::StatusError;
use crate::select::DeviceHandle;

/// Selects a device and its platform. Like every function below, it never prints or aborts.
///
/// A NULL target means OPENCL_TARGET, and an empty or unset one means "type=any": the best
/// device. Either output may be NULL; both are set to NULL on failure.
///
/// In "has=fp64; $OPENCL_TARGET", the user's target chooses only among the devices that meet the
/// requirement before the semicolon.
///
/// Returns CL_SUCCESS, CL_DEVICE_NOT_FOUND for no match, CL_INVALID_VALUE for a bad target, or
/// the code of a driver that failed when nothing else matched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_find(
    target: *const c_char,
    platform_id: *mut cl_platform_id,
    device_id: *mut cl_device_id,
) -> cl_int {
    // SAFETY: the target is NULL or a C string.
    let result = reporting(|| unsafe { select(target, Extent::First, |devices| devices[0]) });
    // SAFETY: each output is NULL or writable.
    unsafe { put_handles(result.ok(), platform_id, device_id) };
    Code::status(&result)
}

/// Lists every match of a plain target, or of a query's winning alternative, in order, or the
/// N that count=N asks for. The devices may be on different platforms.
///
/// Counts as clGetDeviceIDs does: at most num_entries are written to devices, and num_devices
/// receives how many there are. Either may be NULL. On failure the count is 0 and the entries
/// are NULL. Targets and codes are as for opencl_target_find.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_find_all(
    target: *const c_char,
    num_entries: cl_uint,
    devices: *mut cl_device_id,
    num_devices: *mut cl_uint,
) -> cl_int {
    let result = reporting(|| {
        if num_entries == 0 && !devices.is_null() {
            let reason = "num_entries is 0, but devices is not NULL";
            return Err(last::fail(StatusError::new(Code::INVALID_VALUE, reason)));
        }
        // SAFETY: the target is NULL or a C string; `devices` is NULL or holds `num_entries`; the
        // count is NULL or writable.
        unsafe {
            select(target, Extent::All, |handles| {
                reply(handles.iter().map(DeviceHandle::raw), num_entries, devices, num_devices)
            })
        }
    });
    if result.is_err() {
        let blanks = std::iter::repeat_n(null_mut(), num_entries as usize);
        // SAFETY: as above.
        unsafe {
            reply(blanks, num_entries, devices, null_mut());
            put(num_devices, 0);
        }
    }
    Code::status(&result)
}

/// Why this thread's last selection or build failed or found nothing, opencl_target_str and
/// opencl_target_env included. After a success it names any driver that failed on the way, and
/// is otherwise "".
///
/// Never NULL. The text may have several lines, and is valid until this thread's next
/// selection or build. Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn opencl_target_last_error() -> *const c_char {
    guard(last::message, |_| c"a bug kept the reason from being worked out".as_ptr())
}

/// The name of an OpenCL status code, such as "CL_DEVICE_NOT_FOUND" for -1, or else
/// "unknown OpenCL error". Never NULL, and valid for ever.
#[unsafe(no_mangle)]
pub extern "C" fn opencl_target_error_name(code: cl_int) -> *const c_char {
    Code(code).name().as_ptr()
}
