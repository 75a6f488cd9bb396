//! Asks a platform which of its devices can share with an OpenGL context.

use std::ffi::c_void;

use cl_sys::{cl_context_properties, cl_uint};

use super::code::Code;
use super::dispatch::GetGlContextInfo;
use super::handle::DeviceId;
use super::info::Info;
use super::loader::Loader;
use super::objects::{ContextProperties, device_list};

const CURRENT_DEVICE_FOR_GL_CONTEXT: cl_uint = 0x2006;

/// The answer to either of `clGetGLContextInfoKHR`'s questions. A size of 0 is no device.
///
/// # Safety
/// `properties` is a list that `query` accepts.
pub unsafe fn gl_devices(
    query: GetGlContextInfo,
    properties: *const cl_context_properties,
    name: cl_uint,
) -> Result<Vec<DeviceId>, Code> {
    // SAFETY: `Info` passes a buffer with its true length, and both answers are devices.
    unsafe {
        let info =
            Info(|name, value_size, value, size| query(properties, name, value_size, value, size));
        device_list(&info, name)
    }
}

/// The device that runs the OpenGL context in `properties`, if their platform names one.
///
/// Only for a platform with `cl_khr_gl_sharing`: rusticl and Clover crash on the question.
pub fn gl_driving_device(properties: &ContextProperties) -> Option<DeviceId> {
    // Not every loader exports the function, and the per-platform look-up is too new for
    // 1.1 drivers. This look-up gives the loader's own entry, which picks the platform.
    let address = Loader::get()?.api.extension(c"clGetGLContextInfoKHR");
    // SAFETY: the extension gives the function this type, and the list is terminated.
    let devices = unsafe {
        let query = std::mem::transmute::<*mut c_void, Option<GetGlContextInfo>>(address)?;
        gl_devices(query, properties.as_ptr(), CURRENT_DEVICE_FOR_GL_CONTEXT)
    };
    // A platform answers with an error for a context on another vendor's GPU.
    devices.ok()?.first().copied()
}
