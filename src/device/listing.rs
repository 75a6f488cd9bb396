//! A platform with its devices, as one driver lists them.

use std::collections::BTreeMap;

use super::facts::{Device, Fact, Platform};
use super::key::Twins;
use super::version::Version;
use crate::opencl::{Api, CallError, DeviceId, DriverPlatform, PlatformId};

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

    pub fn read(api: &Api, id: PlatformId, handles: Result<Vec<DeviceId>, CallError>) -> Self {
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
        Self { platform, devices }
    }

    /// Reads the whole of one driver, so that each device gets its key in that driver.
    pub fn read_driver(platforms: &[DriverPlatform]) -> Vec<Self> {
        let read = |&DriverPlatform { id, api, .. }: &DriverPlatform| {
            Self::read(&api, id, Self::handles(&api, id))
        };
        let mut listings: Vec<_> = platforms.iter().map(read).collect();
        count_twins(&mut listings);
        for device in listings.iter_mut().flat_map(|listing| &mut listing.devices) {
            device.key_in_driver = device.key;
        }
        listings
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

/// Completes each device's key with its place among the devices that are like it.
pub fn count_twins(listings: &mut [Listing]) {
    let mut cards = BTreeMap::new();
    let mut twins = BTreeMap::new();
    for device in listings.iter_mut().flat_map(|listing| &mut listing.devices) {
        let key = &mut device.key;
        *cards.entry(key.card).or_insert(0) += 1;
        let count = twins.entry((key.card, key.details)).or_insert(0);
        key.twins = Some(Twins { index: *count, count: 0 });
        *count += 1;
    }
    for Listing { devices, .. } in listings {
        let failed: Vec<_> = devices.iter().filter(|device| device.has_failed()).cloned().collect();
        for device in devices {
            // A failed device keeps its place. Otherwise its twin would take over its key.
            let (mut earlier, mut all) = (0, 0);
            for other in failed.iter().filter(|other| might_be_twin(device, other)) {
                earlier += usize::from(other.number < device.number);
                all += 1;
            }
            let key = &mut device.key;
            let count = twins[&(key.card, key.details)] + all;
            key.twins = (key.twins)
                .map(|Twins { index, .. }| Twins { index: index + earlier, count })
                .filter(|_| cards[&key.card] + all > 1);
        }
    }
}

fn might_be_twin(device: &Device, failed: &Device) -> bool {
    let is_counted = (device.key.card, device.key.details) == (failed.key.card, failed.key.details);
    let has_address = device.uuid.is_some() || device.pci.is_some();
    let has_its_name =
        failed.unread.contains(Fact::NAME) || failed.name.as_str() == device.name.as_str();
    !is_counted && !has_address && has_its_name
}
