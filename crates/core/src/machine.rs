//! Applies targets to the devices of this process, asking the drivers as little as possible.
//!
//! Each answer is asked for when it is first needed, and then kept. A failure is never kept, so a
//! passing fault does not hide a device for good.

use std::sync::Arc;

use once_cell::unsync::OnceCell;

use crate::device::{Device, Inventory, Listing, Platform, Problem};
use crate::opencl::{Api, CallError, DeviceId, PlatformId, Properties};
use crate::query::{BadTarget, Extent, Listed, Selection, Target};

pub struct Machine {
    platforms: Vec<AskedPlatform>,
    inventory: Option<Arc<Inventory>>,
}

struct AskedPlatform {
    api: Api,
    id: PlatformId,
    number: usize,
    repeats: Vec<usize>,
    devices: OnceCell<Vec<AskedDevice>>,
}

struct AskedDevice {
    id: DeviceId,
    version: OnceCell<Vec<u8>>,
}

impl Machine {
    pub fn new(api: Api) -> Result<Self, CallError> {
        let ids = api.platforms().map_err(|code| code.during("clGetPlatformIDs"))?;
        let mut platforms: Vec<AskedPlatform> = Vec::new();
        for (number, id) in ids.into_iter().enumerate() {
            match platforms.iter_mut().find(|known| known.id == id) {
                Some(known) => known.repeats.push(number),
                None => {
                    let (repeats, devices) = Default::default();
                    platforms.push(AskedPlatform { api, id, number, repeats, devices });
                }
            }
        }
        Ok(Self { platforms, inventory: None })
    }

    /// A plain target asks only for versions, and only as far as its first match.
    pub fn select(
        &mut self,
        target: &Target,
        extent: Extent,
    ) -> Result<Selection<(PlatformId, DeviceId)>, BadTarget> {
        if let Some(plain) = target.as_plain() {
            let listed = self.platforms.iter().flat_map(|platform| {
                let (devices, failure) = match platform.devices() {
                    Ok(devices) => (devices, None),
                    Err(error) => (&[][..], Some(Err(platform.failure(&error)))),
                };
                devices.iter().map(move |device| Ok((platform, device))).chain(failure)
            });
            let selection = plain.select(listed, extent);
            return Ok(selection.map(|(platform, device)| Some((platform.id, device.id))));
        }
        let inventory = self.inventory();
        Ok(target.select(&inventory, extent)?.map(|index| {
            let device = &inventory.devices()[index];
            device.platform.handle.zip(device.handle)
        }))
    }

    pub fn inventory(&mut self) -> Arc<Inventory> {
        if let Some(inventory) = self.inventory.as_ref().filter(|known| self.still_holds(known)) {
            return inventory.clone();
        }
        let listings = self.platforms.iter().map(AskedPlatform::read).collect();
        self.inventory.insert(Arc::new(Inventory::new(listings, Vec::new()))).clone()
    }

    /// Whether `inventory` can be used again. After a failure it is normally read afresh. But many
    /// machines have a driver that always fails, so if every platform that failed still fails in
    /// the same way, the old inventory stands.
    fn still_holds(&self, inventory: &Inventory) -> bool {
        let is_unchanged = |(known, platform): (&AskedPlatform, &Arc<Platform>)| {
            platform.failure.is_none() || known.devices().err() == platform.failure
        };
        inventory.failures().next().is_none()
            || (!inventory.devices().iter().any(Device::has_failed)
                && self.platforms.iter().zip(inventory.platforms()).all(is_unchanged))
    }
}

impl AskedPlatform {
    fn devices(&self) -> Result<&[AskedDevice], CallError> {
        let devices = self.devices.get_or_try_init(|| {
            let ids = Listing::handles(&self.api, self.id)?;
            Ok(ids.into_iter().map(|id| AskedDevice { id, version: OnceCell::new() }).collect())
        })?;
        Ok(devices)
    }

    fn read(&self) -> Listing {
        let handles = self.devices().map(|devices| devices.iter().map(|known| known.id).collect());
        let mut listing = Listing::read(&self.api, self.id, handles);
        (listing.platform.number, listing.platform.repeats) = (self.number, self.repeats.clone());
        listing
    }

    fn failure(&self, error: &CallError) -> Box<Problem> {
        let platform =
            Platform { number: self.number, ..Platform::read(&self.api.platform(self.id)) };
        Problem::failed_platform(&platform, error).into()
    }
}

impl Listed for (&AskedPlatform, &AskedDevice) {
    fn version(&self) -> Result<&[u8], Box<Problem>> {
        let (platform, device) = *self;
        let ask = || platform.api.device(device.id).text(cl_sys::CL_DEVICE_VERSION);
        match device.version.get_or_try_init(ask) {
            Ok(version) => Ok(version),
            Err(code) => Err(platform.failure(&code.during("clGetDeviceInfo"))),
        }
    }
}
