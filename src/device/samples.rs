//! Small machines for the unit tests.

use super::inventory::Inventory;
use super::{Device, Family, Kind, Listing, PciAddress, Platform, Text, Visibility};

pub fn device(name: &str, kind: Kind) -> Device {
    Device { name: Text::new(name.as_bytes()), kind, available: true, ..Device::default() }
}

pub fn gpu(name: &str, gibibytes: u64) -> Device {
    Device { memory: Some(gibibytes << 30), ..device(name, Kind::DiscreteGpu) }
}

pub fn at(bus: u32, device: Device) -> Device {
    Device { pci: Some(PciAddress { domain: Some(0), bus, device: 0, function: 0 }), ..device }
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
