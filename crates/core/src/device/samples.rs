//! Small machines for the unit tests.

use super::inventory::Inventory;
use super::{Device, Family, Kind, Listing, PciAddress, Platform, Reported, Text, Visibility};

impl Device {
    /// This device, with a change in what its driver said.
    pub fn reporting(mut self, change: impl FnOnce(&mut Reported)) -> Self {
        change(&mut self.reported);
        self
    }
}

pub fn device(name: &str, kind: Kind) -> Device {
    let name = Text::new(name.as_bytes());
    let reported = Reported { name, available: true, ..Reported::default() };
    Device { reported, kind, ..Device::default() }
}

pub fn gpu(name: &str, gibibytes: u64) -> Device {
    device(name, Kind::DiscreteGpu).reporting(|it| it.memory = Some(gibibytes << 30))
}

pub fn at(bus: u32, device: Device) -> Device {
    device
        .reporting(|it| it.pci = Some(PciAddress { domain: Some(0), bus, device: 0, function: 0 }))
}

pub fn listing(name: &str, devices: impl IntoIterator<Item = Device>) -> Listing {
    let name = Text::new(name.as_bytes());
    let platform = Platform { family: Family::of(&name), name, ..Platform::default() };
    let devices = devices.into_iter().zip(0..).map(|(device, number)| Device { number, ..device });
    let mut listing = Listing { platform, devices: devices.collect() };
    listing.identify(&Visibility::default());
    listing
}

pub fn machine(listings: impl IntoIterator<Item = Listing>) -> Inventory {
    let mut listings: Vec<_> = listings.into_iter().collect();
    listings.iter_mut().zip(0..).for_each(|(listing, number)| listing.platform.number = number);
    Inventory::new(listings, Vec::new())
}
