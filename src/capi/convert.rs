//! Turns C's arguments into Rust's values, and results back into C's outputs. C callers may pass
//! NULL for almost anything, so those checks are made once, here.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use cl_sys::{cl_device_id, cl_platform_id};
use opencl_target_core::guard::guard;
use opencl_target_core::opencl::{Code, put};
use opencl_target_core::query::{Dialect, Extent, Target};

use super::last::{self, KeptSearch};
use crate::context::StatusError;
use crate::select::DeviceHandle;

/// # Safety
/// `text` is NULL or a C string that outlives the result.
pub unsafe fn c_string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// Selects for `opencl_target_find` and the functions like it, to which a NULL target means the
/// value of `OPENCL_TARGET`. `read` is shown the selected devices.
///
/// # Safety
/// `target` is NULL or a C string.
pub unsafe fn select<T>(
    target: *const c_char,
    extent: Extent,
    read: impl FnOnce(&[DeviceHandle]) -> T,
) -> Result<T, Code> {
    let read = |answer: &KeptSearch| answer.devices().map(read);
    let search = |target: &[u8]| last::select(target, (Dialect::Usual, extent), read);
    // SAFETY: the caller's promise.
    match unsafe { c_string(target) } {
        Some(target) => search(target.to_bytes()),
        None => Target::with_variable(search),
    }
}

/// # Safety
/// Each output is NULL or writable.
pub unsafe fn put_handles(
    handle: Option<DeviceHandle>,
    platform: *mut cl_platform_id,
    device: *mut cl_device_id,
) {
    // SAFETY: the caller's promise.
    unsafe {
        put(platform, handle.map_or(null_mut(), |handle| handle.raw_platform()));
        put(device, handle.map_or(null_mut(), |handle| handle.raw()));
    }
}

/// Writes and counts `text` as snprintf does.
///
/// # Safety
/// `buffer` is NULL or holds `size` bytes.
pub unsafe fn put_text(text: &str, buffer: *mut c_char, size: usize) -> usize {
    if !buffer.is_null() && size > 0 {
        let length = text.len().min(size - 1);
        // SAFETY: the buffer holds `size` bytes, and `length` is less.
        unsafe {
            buffer.copy_from_nonoverlapping(text.as_ptr().cast(), length);
            buffer.add(length).write(0);
        }
    }
    text.len()
}

/// Runs the body of a function that returns a status code and sets the last error. A panic becomes
/// such an error too.
pub fn reporting<T>(body: impl FnOnce() -> Result<T, Code>) -> Result<T, Code> {
    guard(body, |bug| Err(last::fail(StatusError::new(Code::OUT_OF_HOST_MEMORY, bug))))
}
