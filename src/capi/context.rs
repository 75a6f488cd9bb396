//! The C functions that create a context or build a program. The caller owns what they return.

use std::ffi::c_char;
use std::ptr::null_mut;

use cl_sys::{cl_context, cl_device_id, cl_int, cl_program};
use opencl_target_core::opencl::{Code, Context, Program, put};
use opencl_target_core::query::Extent;

use super::convert::{c_string, put_handles, reporting, select};
use super::last;
use crate::context::{self, StatusError};
use crate::select::DeviceHandle;

/// Creates a context on the device that opencl_target_find selects. Release it with
/// clReleaseContext.
///
/// device_id and errcode_ret may be NULL. On failure the context and the device are NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_context(
    target: *const c_char,
    device_id: *mut cl_device_id,
    errcode_ret: *mut cl_int,
) -> cl_context {
    let result = reporting(|| {
        // SAFETY: the target is NULL or a C string.
        let handle = unsafe { select(target, Extent::First, |devices| devices[0]) }?;
        Ok((context::context(handle).map_err(last::fail)?, handle))
    });
    // SAFETY: each output is NULL or writable.
    unsafe { hand_over(result, device_id, errcode_ret) }
}

/// As opencl_target_context, but the context shares with the calling thread's current OpenGL
/// context, on a matching device that can. It is never an unshared one.
///
/// Fails with CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR when no OpenGL context is current, with
/// CL_DEVICE_NOT_FOUND when no match offers sharing or OpenGL runs on a device that the target
/// excludes, and otherwise with the driver's code. opencl_target_last_error says which.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_gl_context(
    target: *const c_char,
    device_id: *mut cl_device_id,
    errcode_ret: *mut cl_int,
) -> cl_context {
    let result = reporting(|| {
        // SAFETY: the target is NULL or a C string.
        let matches = unsafe { select(target, Extent::All, <[_]>::to_vec) }?;
        context::gl_context(&matches).map_err(last::fail)
    });
    // SAFETY: each output is NULL or writable.
    unsafe { hand_over(result, device_id, errcode_ret) }
}

/// # Safety
/// Each output is NULL or writable.
unsafe fn hand_over(
    result: Result<(Context, DeviceHandle), Code>,
    device_id: *mut cl_device_id,
    errcode_ret: *mut cl_int,
) -> cl_context {
    // SAFETY: the caller's promise.
    unsafe {
        put_handles(result.ok().map(|(_, handle)| handle), null_mut(), device_id);
        put(errcode_ret, Code::status(&result));
    }
    result.map_or(null_mut(), |(context, _)| context.raw())
}

/// Builds source for every device of a context. Release the program with clReleaseProgram.
///
/// options and errcode_ret may be NULL. On failure the result is NULL, nothing is left to
/// release, and opencl_target_last_error holds the compiler's whole log for each device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_build(
    context: cl_context,
    source: *const c_char,
    options: *const c_char,
    errcode_ret: *mut cl_int,
) -> cl_program {
    let result = reporting(|| {
        let missing =
            |name| last::fail(StatusError::new(Code::INVALID_VALUE, format!("{name} is NULL")));
        // SAFETY: the context is NULL or live, and each string is NULL or a C string.
        let (context, source, options) =
            unsafe { (Context::new(context), c_string(source), c_string(options)) };
        let context = context.ok_or_else(|| missing("context"))?;
        let source = source.ok_or_else(|| missing("source"))?;
        let program = context::build(context, source, options).map_err(last::fail)?;
        last::succeed();
        Ok(program)
    });
    // SAFETY: the output is NULL or writable.
    unsafe { put(errcode_ret, Code::status(&result)) };
    result.map_or(null_mut(), Program::into_raw)
}
