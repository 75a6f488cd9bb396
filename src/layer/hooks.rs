//! The calls through which a program can learn of a device. No other call is hooked, so
//! kernel launches go straight to the driver.
//!
//! A loader calls each hook with the arguments of the OpenCL function that it is named for.
//! That is the promise on which the safety comments below lean.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use cl_sys::{
    cl_context, cl_context_properties, cl_device_id, cl_device_type, cl_int, cl_platform_id,
    cl_uint,
};

use super::instance::Instance;
use super::reply_info;
use super::view::View;
use crate::guard::{guard, tell};
use crate::opencl::{Code, ContextNotify, DeviceId, Dispatch, gl_devices, reply};

/// Runs a hook's body with the next table and the view, which is `None` for a call to pass on.
fn hook<T>(
    slot: usize,
    body: impl FnOnce(&Dispatch, Option<&View>) -> Result<T, Code>,
) -> Result<T, Code> {
    static NOTHING: View = View { platforms: Vec::new() };
    let run = || match Instance::at(slot) {
        Some(instance) => body(&instance.next, instance.view()),
        None => body(&Dispatch::EMPTY, Some(&NOTHING)),
    };
    guard(run, |bug| {
        tell(bug);
        Err(Code::OUT_OF_HOST_MEMORY)
    })
}

fn entry<F>(function: Option<F>) -> Result<F, Code> {
    function.ok_or(Code::INVALID_OPERATION)
}

/// The handle to pass on for a platform that the program named, if it may see it.
fn visible(view: Option<&View>, platform: cl_platform_id) -> Result<cl_platform_id, Code> {
    view.map_or(Ok(platform), |view| Ok(view.platform(platform)?.id.raw()))
}

fn check_outputs(room: cl_uint, out: *mut *mut c_void, count: *mut cl_uint) -> Result<(), Code> {
    let is_valid = if out.is_null() { !count.is_null() } else { room > 0 };
    if is_valid { Ok(()) } else { Err(Code::INVALID_VALUE) }
}

#[inline(never)]
pub unsafe fn get_platform_ids(
    slot: usize,
    room: cl_uint,
    out: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    Code::status(&hook(slot, |next, view| {
        let Some(view) = view else {
            // SAFETY: the caller's arguments, unchanged.
            return Code::check(unsafe { entry(next.get_platform_ids)?(room, out, count) });
        };
        check_outputs(room, out, count)?;
        // SAFETY: the caller's outputs.
        unsafe { reply(view.platforms.iter().map(|platform| platform.id.raw()), room, out, count) };
        if view.platforms.is_empty() { Err(Code::PLATFORM_NOT_FOUND) } else { Ok(()) }
    }))
}

#[inline(never)]
pub unsafe fn get_platform_info(
    slot: usize,
    platform: cl_platform_id,
    name: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    Code::status(&hook(slot, |next, view| {
        let platform = visible(view, platform)?;
        // SAFETY: the caller's arguments, with a live platform.
        Code::check(unsafe { entry(next.get_platform_info)?(platform, name, room, value, size) })
    }))
}

#[inline(never)]
pub unsafe fn get_device_ids(
    slot: usize,
    platform: cl_platform_id,
    types: cl_device_type,
    room: cl_uint,
    out: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    Code::status(&hook(slot, |next, view| {
        let Some(view) = view else {
            let next = entry(next.get_device_ids)?;
            // SAFETY: the caller's arguments, unchanged.
            return Code::check(unsafe { next(platform, types, room, out, count) });
        };
        let platform = view.platform(platform)?;
        check_outputs(room, out, count)?;
        let devices = platform.devices(types);
        let handles = devices.as_deref().unwrap_or_default().iter().map(|device| device.raw());
        // SAFETY: the caller's outputs.
        unsafe { reply(handles, room, out, count) };
        devices.map(drop)
    }))
}

#[inline(never)]
pub unsafe fn create_context_from_type(
    slot: usize,
    properties: *const cl_context_properties,
    types: cl_device_type,
    notify: ContextNotify,
    user_data: *mut c_void,
    status: *mut cl_int,
) -> cl_context {
    let context = hook(slot, |next, view| {
        let Some(view) = view else {
            let next = entry(next.create_context_from_type)?;
            // SAFETY: the caller's arguments, unchanged.
            return Ok(unsafe { next(properties, types, notify, user_data, status) });
        };
        // SAFETY: the caller's property list.
        let mut properties = unsafe { pairs(properties) };
        let (platform, devices) = view.devices_for_context(named_platform(&properties), types)?;
        properties.retain(|&[name, _]| name != CONTEXT_PLATFORM);
        properties.extend([[CONTEXT_PLATFORM, platform.raw() as cl_context_properties], [0, 0]]);
        let create = entry(next.create_context)?;
        let (count, devices) = (devices.len() as cl_uint, devices.as_ptr().cast());
        // SAFETY: a terminated list, live devices with their count, and the caller's arguments.
        Ok(unsafe { create(properties.as_ptr().cast(), count, devices, notify, user_data, status) })
    });
    context.unwrap_or_else(|code| {
        if !status.is_null() {
            // SAFETY: the caller's output.
            unsafe { status.write(code.0) };
        }
        null_mut()
    })
}

#[inline(never)]
pub unsafe fn get_gl_context_info(
    slot: usize,
    properties: *const cl_context_properties,
    name: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    Code::status(&hook(slot, |next, view| {
        // SAFETY: the caller's property list.
        visible(view, named_platform(&unsafe { pairs(properties) }))?;
        // SAFETY: as above.
        let mut devices =
            unsafe { gl_devices(entry(next.get_gl_context_info)?, properties, name) }?;
        devices.retain(|&device| view.is_none_or(|view| view.shows(device)));
        // SAFETY: the caller's outputs.
        unsafe { reply_info::<DeviceId>(&devices, room, value, size) }
    }))
}

#[inline(never)]
pub unsafe fn get_address(slot: usize, name: *const c_char) -> *mut c_void {
    // Loaders look functions up while they start, so this must not need the view.
    let next = Instance::at(slot).and_then(|instance| instance.next.get_address);
    // SAFETY: the caller's name.
    next.map_or(null_mut(), |next| unsafe { hooked(slot, name, next(name)) })
}

#[inline(never)]
pub unsafe fn get_address_for_platform(
    slot: usize,
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    let address = hook(slot, |next, view| {
        let (next, platform) = (entry(next.get_address_for_platform)?, visible(view, platform)?);
        // SAFETY: a live platform and the caller's name.
        Ok(unsafe { hooked(slot, name, next(platform, name)) })
    });
    address.unwrap_or(null_mut())
}

/// Our own GL query in place of the driver's, which would name hidden devices.
///
/// # Safety
/// `name` is a C string, unless `address` is NULL.
unsafe fn hooked(slot: usize, name: *const c_char, address: *mut c_void) -> *mut c_void {
    // SAFETY: the caller's promise.
    if !address.is_null() && unsafe { CStr::from_ptr(name) } == c"clGetGLContextInfoKHR" {
        let ours = Instance::at(slot).and_then(|instance| instance.hooks.get_gl_context_info);
        return ours.map_or(null_mut(), |ours| ours as *mut c_void);
    }
    address
}

const CONTEXT_PLATFORM: cl_context_properties = cl_sys::CL_CONTEXT_PLATFORM as _;

/// # Safety
/// `list` is NULL, or names and values ending with a zero name.
unsafe fn pairs(mut list: *const cl_context_properties) -> Vec<[cl_context_properties; 2]> {
    let mut pairs = Vec::new();
    // SAFETY: a name that is not zero is followed by its value and another name.
    unsafe {
        while !list.is_null() && *list != 0 {
            pairs.push(list.cast::<[_; 2]>().read());
            list = list.add(2);
        }
    }
    pairs
}

/// NULL if the properties name none.
fn named_platform(properties: &[[cl_context_properties; 2]]) -> cl_platform_id {
    let named = properties.iter().find(|&&[name, _]| name == CONTEXT_PLATFORM);
    named.map_or(null_mut(), |&[_, value]| value as cl_platform_id)
}
