//! What the drivers have said so far. Each answer is asked for once, when first needed. A
//! failure is never kept, so that a passing fault does not hide a device for good.

use std::sync::Arc;

use super::{DriverFailure, Extent, Found, Selection};
use crate::device::{Device, Platform, Version};
use crate::opencl::{Api, CallError, DeviceId, PlatformId, Properties};
use crate::printable::brief;
use crate::query::{Inventory, Plain, Target};

pub struct Machine {
    api: Api,
    platforms: Option<Vec<KnownPlatform>>,
    scan: Option<Arc<Scan>>,
}

/// Every fact about every device.
pub struct Scan {
    pub platforms: Vec<(PlatformId, Arc<Platform>)>,
    pub inventory: Inventory,
    /// One for each device of the inventory.
    pub handles: Vec<Found>,
    pub failures: Vec<DriverFailure>,
}

struct KnownPlatform {
    id: PlatformId,
    number: usize,
    repeats: Vec<usize>,
    devices: Option<Vec<KnownDevice>>,
}

struct KnownDevice {
    id: DeviceId,
    version: Option<Vec<u8>>,
}

impl Machine {
    pub const fn new(api: Api) -> Self {
        Self { api, platforms: None, scan: None }
    }

    pub fn select(&mut self, target: &Target, extent: Extent) -> Result<Selection, CallError> {
        if let Target::Plain(plain) = target {
            return self.select_plain(plain, extent);
        }
        let scan = self.scan()?;
        let places = target.choose(&scan.inventory).devices;
        Ok(scan.selection(places.into_iter().take(extent.limit())))
    }

    fn select_plain(&mut self, plain: &Plain, extent: Extent) -> Result<Selection, CallError> {
        let api = self.api;
        let mut selection = Selection::default();
        for platform in self.platforms()? {
            let platform_id = platform.id;
            let mut first_error = None;
            let devices = platform.devices(&api).unwrap_or_else(|error| {
                first_error = Some(error);
                &mut []
            });
            for device in devices {
                match device.matches(plain, &api) {
                    Ok(true) => {
                        selection.found.push(Found { platform: platform_id, device: device.id })
                    }
                    Ok(false) => {}
                    Err(error) => first_error = first_error.or(Some(error)),
                }
                if selection.found.len() == extent.limit() {
                    break;
                }
            }
            selection.failures.extend(first_error.map(|error| platform.failure(&api, error)));
            if selection.found.len() == extent.limit() {
                break;
            }
        }
        Ok(selection)
    }

    pub fn scan(&mut self) -> Result<Arc<Scan>, CallError> {
        let api = self.api;
        let earlier = self.scan.clone();
        let platforms = self.platforms()?;
        let failures: Vec<_> = platforms
            .iter_mut()
            .filter_map(|platform| {
                let error = platform.devices(&api).err()?;
                Some(platform.failure(&api, error))
            })
            .collect();
        // Platforms only ever recover, so the same count means the same platforms.
        if let Some(scan) = earlier.filter(|scan| scan.failures.len() == failures.len()) {
            return Ok(scan);
        }
        let scan = Arc::new(Scan::read(&api, platforms, failures));
        Ok(self.scan.insert(scan).clone())
    }

    fn platforms(&mut self) -> Result<&mut [KnownPlatform], CallError> {
        let platforms = try_once(&mut self.platforms, || {
            let ids = self.api.platforms().map_err(|code| code.during("clGetPlatformIDs"))?;
            let mut platforms: Vec<KnownPlatform> = Vec::new();
            for (number, id) in ids.into_iter().enumerate() {
                match platforms.iter_mut().find(|known| known.id == id) {
                    Some(known) => known.repeats.push(number),
                    None => platforms.push(KnownPlatform {
                        id,
                        number,
                        repeats: Vec::new(),
                        devices: None,
                    }),
                }
            }
            Ok(platforms)
        })?;
        Ok(platforms)
    }
}

impl Scan {
    fn read(api: &Api, known: &[KnownPlatform], failures: Vec<DriverFailure>) -> Self {
        let (mut platforms, mut devices, mut handles) = (Vec::new(), Vec::new(), Vec::new());
        for known in known {
            let facts =
                Platform::read(&api.platform(known.id), known.number, known.repeats.clone());
            let platform = Arc::new(facts);
            if let Some(listed) = &known.devices {
                let mut ids: Vec<_> = listed.iter().map(|device| device.id).collect();
                ids.extend(unlisted_devices(api, known.id, &platform, &ids));
                for (number, id) in ids.into_iter().enumerate() {
                    let mut device = Device::read(&api.device(id), platform.clone(), number);
                    device.unlisted = number >= listed.len();
                    devices.push(device);
                    handles.push(Found { platform: known.id, device: id });
                }
            }
            platforms.push((known.id, platform));
        }
        Self { platforms, inventory: Inventory::new(devices), handles, failures }
    }

    pub fn selection(&self, places: impl Iterator<Item = usize>) -> Selection {
        Selection {
            found: places.map(|place| self.handles[place]).collect(),
            failures: self.failures.clone(),
        }
    }
}

/// Older drivers leave custom devices, new in OpenCL 1.2, out of `CL_DEVICE_TYPE_ALL`.
fn unlisted_devices(
    api: &Api,
    id: PlatformId,
    platform: &Platform,
    listed: &[DeviceId],
) -> Vec<DeviceId> {
    if platform.opencl < Some(Version::new(1, 2)) {
        return Vec::new();
    }
    // Some drivers reject the type outright, and then have no such device.
    let mut custom = api.devices(id, cl_sys::CL_DEVICE_TYPE_CUSTOM).unwrap_or_default();
    custom.retain(|device| !listed.contains(device));
    custom
}

impl KnownPlatform {
    fn devices(&mut self, api: &Api) -> Result<&mut [KnownDevice], CallError> {
        let devices = try_once(&mut self.devices, || {
            let ids = api
                .devices(self.id, cl_sys::CL_DEVICE_TYPE_ALL)
                .map_err(|code| code.during("clGetDeviceIDs"))?;
            Ok(ids.into_iter().map(|id| KnownDevice { id, version: None }).collect())
        })?;
        Ok(devices)
    }

    fn failure(&self, api: &Api, error: CallError) -> DriverFailure {
        let name = api.platform(self.id).text(cl_sys::CL_PLATFORM_NAME);
        let name = name.map_or_else(|_| "name unknown".to_owned(), |name| brief(name.trim_ascii()));
        DriverFailure { platform: self.id, number: self.number, name, error }
    }
}

impl KnownDevice {
    fn matches(&mut self, plain: &Plain, api: &Api) -> Result<bool, CallError> {
        if !plain.needs_version() {
            return Ok(true);
        }
        let version = try_once(&mut self.version, || {
            let version = api.device(self.id).text(cl_sys::CL_DEVICE_VERSION);
            version.map_err(|code| code.during("clGetDeviceInfo"))
        })?;
        Ok(plain.matches(version))
    }
}

/// What `slot` holds, after filling it from `ask` if it was empty.
fn try_once<T>(
    slot: &mut Option<T>,
    ask: impl FnOnce() -> Result<T, CallError>,
) -> Result<&mut T, CallError> {
    match slot {
        Some(value) => Ok(value),
        None => Ok(slot.insert(ask()?)),
    }
}
