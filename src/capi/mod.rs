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
use crate::search::Found;
use crate::target::{BEST, TARGET_VARIABLE};

/// # Safety
/// `text` is NULL or a C string that outlives the result.
unsafe fn c_string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

fn environment_target() -> Vec<u8> {
    std::env::var_os(TARGET_VARIABLE).unwrap_or_default().into_encoded_bytes()
}

/// A target as the further functions read it.
///
/// # Safety
/// As [`c_string`].
unsafe fn target_or_default<'a>(target: *const c_char) -> Cow<'a, [u8]> {
    // SAFETY: the caller's promise.
    let text = match unsafe { c_string(target) } {
        Some(text) => Cow::Borrowed(text.to_bytes()),
        None => Cow::Owned(environment_target()),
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
