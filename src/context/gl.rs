//! Chooses the device that shares with the current OpenGL context.

use super::Failure;
use crate::device::Device;
use crate::opencl::{Code, Context, gl_driving_device};
use crate::opengl::{GlContext, current_context};
use crate::printable::joined;
use crate::select::{self, Found, Scan};

pub fn gl_context(matches: &[Found]) -> Result<(Context, Found), Failure> {
    let gl = current_context().ok_or_else(|| {
        Failure::new(Code::INVALID_GL_SHAREGROUP, "no OpenGL context is current on this thread")
    })?;
    let scan = select::scan()?;
    let with_facts = |found: Found| {
        let place = scan.handles.iter().position(|&known| known == found)?;
        Some((found, &scan.inventory.devices()[place]))
    };

    let driving = driving_devices(&scan, &gl);
    let candidates = matches
        .iter()
        .filter(|found| driving.is_empty() || driving.contains(found))
        .filter_map(|&found| with_facts(found))
        .filter(|(_, device)| device.shares_with_gl());

    let mut refusals = Vec::new();
    for (found, device) in candidates {
        match Context::create(&gl.properties(found.platform), found.device) {
            Ok(context) => return Ok((context, found)),
            Err(error) => refusals.push((error.code, format!("{}: {error}", device.mention()))),
        }
    }

    const NO_SHARING: &str = "no matching device shares with OpenGL";
    Err(if let Some(&(code, _)) = refusals.first() {
        let refusals = joined(refusals.iter().map(|(_, refusal)| refusal), "; ");
        Failure::new(code, format!("{NO_SHARING}: {refusals}"))
    } else if let Some((_, device)) = driving.into_iter().find_map(with_facts) {
        let reason = format!("OpenGL runs on {}, which the target excludes", device.mention());
        Failure::new(Code::DEVICE_NOT_FOUND, reason)
    } else {
        Failure::new(Code::DEVICE_NOT_FOUND, format!("{NO_SHARING}: none offers the extension"))
    })
}

/// What each platform with the extension names as running `gl`. Platforms without a match
/// are asked too: they tell an excluded device from a missing one.
fn driving_devices(scan: &Scan, gl: &GlContext) -> Vec<Found> {
    let mut platforms: Vec<_> = scan
        .inventory
        .places_where(Device::has_khronos_gl_sharing)
        .into_iter()
        .map(|place| scan.handles[place].platform)
        .collect();
    platforms.dedup();
    let named = platforms.into_iter().filter_map(|platform| {
        let device = gl_driving_device(&gl.properties(platform))?;
        Some(Found { platform, device })
    });
    named.collect()
}
