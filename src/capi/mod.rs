//! The exported C functions: convert, call, convert. Their doc comments become the header,
//! so each states the caller's duties in C's terms rather than in a safety section.
#![allow(clippy::missing_safety_doc)]

mod original;

mod find;

mod facts;

mod context;

mod last;

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use cl_sys::{cl_device_id, cl_platform_id};

use crate::context::Failure;
use crate::guard::guard;
use crate::opencl::Code;
use crate::query::BEST;
use crate::select::Found;

/// # Safety
/// `text` is NULL or a C string that outlives the result.
unsafe fn c_string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// # Safety
/// The environment does not change while the result is in use, as for any `getenv`.
unsafe fn environment_target<'a>() -> Cow<'a, [u8]> {
    // The standard library's lock and copy would double the time of a repeated call.
    #[cfg(unix)]
    // SAFETY: the name is a C string, and so is any value.
    return unsafe { c_string(libc::getenv(c"OPENCL_TARGET".as_ptr())) }
        .map_or(&[][..], CStr::to_bytes)
        .into();
    // Windows programs may have another C runtime than ours, with its own copy of the environment.
    #[cfg(not(unix))]
    return std::env::var_os(crate::query::TARGET_VARIABLE)
        .unwrap_or_default()
        .into_encoded_bytes()
        .into();
}

/// A target as the further functions read it.
///
/// # Safety
/// As [`c_string`] and [`environment_target`].
unsafe fn target_or_default<'a>(target: *const c_char) -> Cow<'a, [u8]> {
    // SAFETY: the caller's promise.
    let text = match unsafe { c_string(target) } {
        Some(text) => Cow::Borrowed(text.to_bytes()),
        // SAFETY: as above.
        None => unsafe { environment_target() },
    };
    if text.is_empty() { Cow::Borrowed(BEST.as_bytes()) } else { text }
}

/// # Safety
/// `output` is NULL or writable.
unsafe fn put<T>(output: *mut T, value: T) {
    if !output.is_null() {
        // SAFETY: the caller's promise.
        unsafe { output.write(value) };
    }
}

/// # Safety
/// Each output is NULL or writable.
unsafe fn put_found(
    found: Option<Found>,
    platform: *mut cl_platform_id,
    device: *mut cl_device_id,
) {
    // SAFETY: the caller's promise.
    unsafe {
        put(platform, found.map_or(null_mut(), |found| found.platform.raw()));
        put(device, found.map_or(null_mut(), |found| found.device.raw()));
    }
}

/// Runs the body of a function that reports by code and last error.
fn reporting<T>(body: impl FnOnce() -> Result<T, Code>) -> Result<T, Code> {
    guard(body, |bug| Err(last::fail(Failure::new(Code::OUT_OF_HOST_MEMORY, bug))))
}
