//! Reads one platform with all its devices. Identities depend on a device's neighbours, so they are
//! worked out here, once the whole platform has been read.

use super::facts::{Device, Platform};
use super::identity::{DeviceKey, KEYS_FUNCTION, Visibility, identify};
use super::speed;
use super::version::Version;
use crate::opencl::{Api, CallError, DeviceId, PlatformId};

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Listing {
    pub platform: Platform,
    pub devices: Vec<Device>,
}

impl Listing {
    /// What `CL_DEVICE_TYPE_ALL` gives.
    pub fn handles(api: &Api, id: PlatformId) -> Result<Vec<DeviceId>, CallError> {
        api.devices(id, cl_sys::CL_DEVICE_TYPE_ALL).map_err(|code| code.during("clGetDeviceIDs"))
    }

    /// Reads all that ranking needs.
    pub fn read(api: &Api, id: PlatformId, handles: Result<Vec<DeviceId>, CallError>) -> Self {
        let mut listing = Self::read_without_speed(api, id, handles);
        for device in &mut listing.devices {
            let handle = device.handle.expect("it was read just now");
            device.read_architecture(&api.device(handle));
        }
        speed::estimate(&mut listing.devices, &listing.platform);
        listing
    }

    /// Reads all but the facts about speed. NVIDIA's driver takes a millisecond to give its clock,
    /// and the proxy, which only has to find a device again, does not need it.
    pub fn read_without_speed(
        api: &Api,
        id: PlatformId,
        handles: Result<Vec<DeviceId>, CallError>,
    ) -> Self {
        let mut platform = Platform { handle: Some(id), ..Platform::read(&api.platform(id)) };
        let mut handles = match handles {
            Ok(handles) => handles,
            Err(error) => {
                platform.failure = Some(error);
                return Self { platform, devices: Vec::new() };
            }
        };
        let listed = handles.len();
        let custom = custom_devices(api, id, &platform);
        for &handle in custom.iter().flatten() {
            if !handles.contains(&handle) {
                handles.push(handle);
            }
        }
        let devices = handles.into_iter().enumerate().map(|(number, handle)| Device {
            handle: Some(handle),
            number,
            unlisted: number >= listed,
            ..Device::read(&api.device(handle), &platform)
        });
        let devices = devices.collect();
        platform.failure = platform.failure.or(custom.err());
        let mut listing = Self { platform, devices };
        listing.identify(&Visibility::of_this_process());
        listing.take_keys_from_filter(api);
        listing
    }

    /// Gives each device its identity.
    pub fn identify(&mut self, visibility: &Visibility) {
        identify(&self.platform, &mut self.devices, visibility);
    }

    /// Takes each device's keys from the filter that shows it, if there is one.
    fn take_keys_from_filter(&mut self, api: &Api) {
        let name = [KEYS_FUNCTION, self.platform.icd_suffix.as_str()].concat();
        let Some(keys_of) = api.filter_keys(&name) else { return };
        for device in &mut self.devices {
            if let Some(keys) = device.handle.and_then(&keys_of) {
                device.identity.keys = keys.split(' ').filter_map(DeviceKey::parse).collect();
            }
        }
    }
}

/// Older drivers leave custom devices, new in OpenCL 1.2, out of `CL_DEVICE_TYPE_ALL`.
fn custom_devices(
    api: &Api,
    id: PlatformId,
    platform: &Platform,
) -> Result<Vec<DeviceId>, CallError> {
    if platform.opencl < Some(Version::new(1, 2)) {
        return Ok(Vec::new());
    }
    match api.devices(id, cl_sys::CL_DEVICE_TYPE_CUSTOM) {
        Err(code) if code.is_failure() => Err(code.during("clGetDeviceIDs")),
        // Some drivers reject the type outright, and then have no such device.
        custom => Ok(custom.unwrap_or_default()),
    }
}
