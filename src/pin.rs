//! Pins: how the launcher tells the layer exactly which devices it chose.
//!
//! A target cannot do that, since positions, indexes and duplicates all shift once other
//! drivers are left out. A pin is a hash of what a device is, so if the machine changes it
//! finds nothing rather than something else.

use std::collections::BTreeMap;

use xxhash_rust::xxh64::xxh64;

use crate::device::PciAddress;
use crate::printable::joined;
use crate::select::Scan;

const PREFIX: &str = "pinned=";

pub type Pin = u64;

/// The pin of each device in `scan`.
pub fn pins(scan: &Scan) -> Vec<Pin> {
    let mut devices = scan.inventory.devices().iter().peekable();
    let mut twins = BTreeMap::new();
    let mut pins = Vec::new();
    for (id, platform) in &scan.platforms {
        let library = id.library().unwrap_or_default();
        let library = library.as_os_str().as_encoded_bytes();
        let driver =
            hash(0, &[library, platform.name.as_str().as_bytes(), platform.version.as_bytes()]);
        while let Some(device) = devices.next_if(|device| device.platform.number == platform.number)
        {
            let uuid = device.uuid.map_or(0, |uuid| uuid.0).to_le_bytes();
            let pci = device.pci.map_or(0, PciAddress::as_number).to_le_bytes();
            let identity = hash(driver, &[device.name.as_str().as_bytes(), &uuid, &pci]);
            // Only their order tells identical devices apart.
            let earlier_twins = twins.get(&identity).copied().unwrap_or(0usize);
            twins.insert(identity, earlier_twins + 1);
            pins.push(identity.wrapping_add(earlier_twins as Pin));
        }
    }
    pins
}

fn hash(seed: u64, parts: &[&[u8]]) -> u64 {
    parts.iter().fold(seed, |seed, part| xxh64(part, seed))
}

/// The value of `OPENCL_TARGET_VISIBLE` that shows just these devices, in this order.
pub fn format(pins: &[Pin]) -> String {
    PREFIX.to_owned() + &joined(pins.iter().map(|pin| format!("{pin:016x}")), "+")
}

pub fn parse(text: &[u8]) -> Option<Vec<Pin>> {
    let list = str::from_utf8(text.strip_prefix(PREFIX.as_bytes())?).ok()?;
    list.split('+').map(|pin| Pin::from_str_radix(pin, 16).ok()).collect()
}
