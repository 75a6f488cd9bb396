//! Creates a context that shares with the thread's current OpenGL context. Only the GPU that runs
//! that OpenGL context can share, so the drivers are asked which device that is.

use opencl_target_core::device::Inventory;
use opencl_target_core::opencl::{Code, Context, DeviceId, GlContext, gl_driving_device};
use opencl_target_core::printable::joined;

use super::create::StatusError;
use crate::select::{DeviceHandle, inventory};

pub fn gl_context(matches: &[DeviceHandle]) -> Result<(Context, DeviceHandle), StatusError> {
    let gl = GlContext::current().ok_or_else(|| {
        StatusError::new(Code::INVALID_GL_SHAREGROUP, "no OpenGL context is current on this thread")
    })?;
    let inventory = inventory()?;
    let facts = |id| inventory.devices().iter().find(|device| device.handle == Some(id));

    let driving = driving_devices(&inventory, &gl);
    let candidates = matches
        .iter()
        .filter(|handle| driving.is_empty() || driving.contains(&handle.device))
        .filter_map(|&handle| Some((handle, facts(handle.device)?)))
        .filter(|(_, device)| device.shares_with_gl());

    let mut refusals = Vec::new();
    for (handle, device) in candidates {
        match Context::create(&gl.properties(handle.platform), handle.device) {
            Ok(context) => return Ok((context, handle)),
            Err(error) => refusals.push((error.code, format!("{}: {error}", device.mention()))),
        }
    }

    const NO_SHARING: &str = "no matching device shares with OpenGL";
    Err(if let Some(&(code, _)) = refusals.first() {
        let refusals = joined(refusals.iter().map(|(_, refusal)| refusal), "; ");
        let advice = if gl.is_egl() && code == Code::INVALID_OPERATION {
            "; the driver refuses to share with an EGL context, so try GLX or WGL"
        } else {
            ""
        };
        StatusError::new(code, format!("{NO_SHARING}: {refusals}{advice}"))
    } else if let Some(device) = driving.into_iter().find_map(facts) {
        let reason = format!("OpenGL runs on {}, which the target excludes", device.mention());
        StatusError::new(Code::DEVICE_NOT_FOUND, reason)
    } else {
        StatusError::new(Code::DEVICE_NOT_FOUND, format!("{NO_SHARING}: none offers the extension"))
    })
}

/// The devices that run `gl`, according to each platform that offers sharing. Platforms without a
/// match are asked too, so that the error can say when the target excludes the right device.
fn driving_devices(inventory: &Inventory, gl: &GlContext) -> Vec<DeviceId> {
    let sharing = inventory.devices().iter().filter(|device| device.has_khronos_gl_sharing());
    let mut platforms: Vec<_> = sharing.filter_map(|device| device.platform.handle).collect();
    platforms.dedup();
    let named = platforms.into_iter().filter_map(|id| gl_driving_device(&gl.properties(id)));
    named.collect()
}
