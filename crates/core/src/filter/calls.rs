//! The calls through which a program can learn of a device, answered from a view. No other call
//! is hooked, so kernel launches go straight to the driver.
//!
//! Each function takes the arguments of the OpenCL function that it is named for. That is the
//! promise on which the safety comments below lean.
#![expect(clippy::missing_safety_doc, reason = "the paragraph above covers every function")]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use cl_sys::{
    cl_context, cl_context_properties, cl_device_id, cl_device_type, cl_int, cl_platform_id,
    cl_uint,
};

use super::keys::get_keys;
use super::view::View;
use crate::device::KEYS_FUNCTION;
use crate::diagnostic::tell;
use crate::guard::guard;
use crate::opencl::{Code, ContextNotify, Dispatch, gl_devices, put, reply, reply_info};

const CONTEXT_PLATFORM: cl_context_properties = cl_sys::CL_CONTEXT_PLATFORM as _;

/// Gives the macro `define` the C signature of each function here that takes a view.
#[macro_export]
macro_rules! for_each_call {
    ($define:ident) => {
        $define! {
            get_platform_ids(
                num_entries: cl_uint, out: *mut cl_platform_id, count: *mut cl_uint
            ) -> cl_int;
            get_platform_info(
                platform: cl_platform_id, name: cl_uint, value_size: usize, value: *mut c_void,
                size: *mut usize
            ) -> cl_int;
            get_device_ids(
                platform: cl_platform_id, types: cl_device_type, num_entries: cl_uint,
                out: *mut cl_device_id, count: *mut cl_uint
            ) -> cl_int;
            create_context_from_type(
                properties: *const cl_context_properties, types: cl_device_type,
                notify: ContextNotify, user_data: *mut c_void, status: *mut cl_int
            ) -> cl_context;
            get_gl_context_info(
                properties: *const cl_context_properties, name: cl_uint, value_size: usize,
                value: *mut c_void, size: *mut usize
            ) -> cl_int;
            get_address_for_platform(platform: cl_platform_id, name: *const c_char) -> *mut c_void;
        }
    };
}

pub fn guarded<T>(body: impl FnOnce() -> Result<T, Code>) -> Result<T, Code> {
    guard(body, |bug| {
        tell(bug);
        Err(Code::OUT_OF_HOST_MEMORY)
    })
}

pub fn entry<F>(function: Option<F>) -> Result<F, Code> {
    function.ok_or(Code::INVALID_OPERATION)
}

fn check_outputs(
    num_entries: cl_uint,
    out: *mut *mut c_void,
    count: *mut cl_uint,
) -> Result<(), Code> {
    let is_valid = if out.is_null() { !count.is_null() } else { num_entries > 0 };
    if is_valid { Ok(()) } else { Err(Code::INVALID_VALUE) }
}

pub unsafe fn get_platform_ids(
    view: &View,
    num_entries: cl_uint,
    out: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    Code::status(&guarded(|| {
        check_outputs(num_entries, out, count)?;
        // SAFETY: the caller's outputs.
        unsafe {
            reply(view.platforms.iter().map(|platform| platform.id.raw()), num_entries, out, count)
        };
        if view.platforms.is_empty() { Err(Code::PLATFORM_NOT_FOUND) } else { Ok(()) }
    }))
}

pub unsafe fn get_platform_info(
    view: &View,
    platform: cl_platform_id,
    name: cl_uint,
    value_size: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    Code::status(&guarded(|| {
        let platform = view.platform(platform)?;
        let next = entry(platform.next.get_platform_info)?;
        // SAFETY: the caller's arguments, with a live platform.
        Code::check(unsafe { next(platform.id.raw(), name, value_size, value, size) })
    }))
}

pub unsafe fn get_device_ids(
    view: &View,
    platform: cl_platform_id,
    types: cl_device_type,
    num_entries: cl_uint,
    out: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    Code::status(&guarded(|| {
        let platform = view.platform(platform)?;
        check_outputs(num_entries, out, count)?;
        let devices = platform.devices(types);
        let handles = devices.as_deref().unwrap_or_default().iter().map(|device| device.raw());
        // SAFETY: the caller's outputs.
        unsafe { reply(handles, num_entries, out, count) };
        devices.map(drop)
    }))
}

pub unsafe fn create_context_from_type(
    view: &View,
    properties: *const cl_context_properties,
    types: cl_device_type,
    notify: ContextNotify,
    user_data: *mut c_void,
    status: *mut cl_int,
) -> cl_context {
    let context = guarded(|| {
        // SAFETY: the caller's property list.
        let named = unsafe { named_platform(properties) };
        let platform = view.platform_for_context(named, types)?;
        let devices = platform.devices(types)?;
        let create = entry(platform.next.create_context)?;
        let (count, devices) = (devices.len() as cl_uint, devices.as_ptr().cast());
        // SAFETY: live devices with their count, and the caller's other arguments.
        Ok(unsafe { create(properties, count, devices, notify, user_data, status) })
    });
    context.unwrap_or_else(|code| {
        // SAFETY: the caller's output.
        unsafe { put(status, code.0) };
        null_mut()
    })
}

pub unsafe fn get_gl_context_info(
    view: &View,
    properties: *const cl_context_properties,
    name: cl_uint,
    value_size: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the caller's property list and outputs.
    Code::status(&guarded(|| unsafe {
        let platform = view.platform(named_platform(properties))?;
        let mut devices = gl_devices(entry(platform.next.get_gl_context_info)?, properties, name)?;
        devices.retain(|&device| platform.shows(device));
        reply_info(&devices, value_size, value, size)
    }))
}

pub unsafe fn get_address_for_platform(
    view: &View,
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    let address = guarded(|| {
        let platform = view.platform(platform)?;
        // SAFETY: a live platform and the caller's name.
        Ok(unsafe { entry(platform.next.get_address_for_platform)?(platform.id.raw(), name) })
    });
    address.unwrap_or(null_mut())
}

/// Answers a program that looks up an extension function. Most get the driver's `address`. But the
/// driver's OpenGL query would name hidden devices, so the program gets our hook for that one.
///
/// # Safety
/// `name` is NULL or a C string.
pub unsafe fn hooked(hooks: &Dispatch, name: *const c_char, address: *mut c_void) -> *mut c_void {
    // SAFETY: the caller's promise.
    match (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_bytes()) {
        Some(name) if name.starts_with(KEYS_FUNCTION.as_bytes()) => get_keys as *mut c_void,
        Some(b"clGetGLContextInfoKHR") if !address.is_null() => {
            hooks.get_gl_context_info.map_or(null_mut(), |ours| ours as *mut c_void)
        }
        _ => address,
    }
}

/// The platform that a context's properties name, or NULL if they name none.
///
/// # Safety
/// `list` is NULL, or names and values ending with a zero name.
unsafe fn named_platform(mut list: *const cl_context_properties) -> cl_platform_id {
    // SAFETY: a name that is not zero is followed by its value and another name.
    unsafe {
        while !list.is_null() && *list != 0 {
            if *list == CONTEXT_PLATFORM {
                return *list.add(1) as cl_platform_id;
            }
            list = list.add(2);
        }
    }
    null_mut()
}
