//! Pins: how the launcher tells the layer exactly which devices it chose.
//!
//! A target cannot do that, since positions, indexes and duplicates all shift once other
//! drivers are left out. A pin is a hash of what a device is, so if the machine changes it
//! finds nothing rather than something else.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::printable::joined;
use crate::search::Scan;

const PREFIX: &str = "pinned=";

pub type Pin = u64;

/// The pin of each device in `scan`.
pub fn pins(scan: &Scan) -> Vec<Pin> {
    let mut devices = scan.inventory.devices().iter().peekable();
    let mut twins = BTreeMap::new();
    let mut pins = Vec::new();
    for (id, platform) in &scan.platforms {
        let driver = format!("{:?} {} {}", id.library(), platform.name.as_str(), platform.version);
        let driver = xxh3_64(driver.as_bytes());
        while let Some(device) = devices.next_if(|device| device.platform.number == platform.number)
        {
            let identity = format!("{} {:?} {:?}", device.name.as_str(), device.uuid, device.pci);
            let identity = xxh3_64_with_seed(identity.as_bytes(), driver);
            // Only their order tells identical devices apart.
            let earlier_twins = twins.entry(identity).or_insert(0);
            pins.push(identity.wrapping_add(*earlier_twins));
            *earlier_twins += 1;
        }
    }
    pins
}

/// The value of `OPENCL_TARGET_VISIBLE` that shows just these devices, in this order.
pub fn format(pins: &[Pin]) -> String {
    PREFIX.to_owned() + &joined(pins.iter().map(|pin| format!("{pin:016x}")), "+")
}

pub fn parse(text: &[u8]) -> Option<Vec<Pin>> {
    let list = str::from_utf8(text.strip_prefix(PREFIX.as_bytes())?).ok()?;
    list.split('+').map(|pin| Pin::from_str_radix(pin, 16).ok()).collect()
}
