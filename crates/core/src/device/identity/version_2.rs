//! Turns marks into the keys that ids hold today. Users have stored such ids, so the bytes that are
//! hashed here must never change.

use super::key::{DeviceKey, Format, Place, hash};
use super::{Identity, Mark};
use crate::device::{Device, PciAddress, Platform, Tier};

/// A key for each of the device's marks, the best first.
pub(super) fn keys(device: &Device, platform: &Platform) -> Vec<DeviceKey> {
    let Identity { marks, number, cards_at_address, .. } = &device.identity;
    let key = |mark, place| key(device, platform, mark, place);
    let mut keys: Vec<_> = marks.iter().map(|&(mark, place)| key(mark, place)).collect();
    // A process cannot always tell whether other cards share an address that has no domain, so an id
    // may have been saved with the card's number or without. Unless the address is known to be
    // shared, the card answers to both.
    for &(mark, place) in marks.iter().filter(|_| *cards_at_address < 2) {
        match (mark, place) {
            (Mark::Address(PciAddress { domain: None, .. }), None) => {
                keys.push(key(mark, Some(Place { index: *number, count: None })));
            }
            (Mark::Address(PciAddress { domain: None, .. }), Some(Place { count: None, .. })) => {
                keys.push(key(mark, None));
            }
            _ => {}
        }
    }
    keys
}

fn key(device: &Device, platform: &Platform, mark: Mark, place: Option<Place>) -> DeviceKey {
    let vendor = device.vendor.map_or(0, |vendor| vendor.0);
    let mark = match mark {
        Mark::Uuid(uuid) => uuid.0.to_be_bytes().to_vec(),
        Mark::Address(PciAddress { domain, bus, device: slot, function }) => {
            // If the number of units changes, another card has been put in this slot.
            let units = device.reported.units.unwrap_or(0);
            [vendor, domain.unwrap_or(0), bus, slot, function, units].map(u32::to_be_bytes).concat()
        }
        Mark::Model(model) => [&vendor.to_be_bytes()[..], &model.to_be_bytes()].concat(),
    };
    // Vendors rename their platforms, so their own drivers all count as one kind.
    let kind_of_driver = platform.family.word().filter(|_| platform.tier() != Tier::Vendor);
    let tile = device.identity.tile;
    let card = hash(&[kind_of_driver.unwrap_or_default().as_bytes(), &mark, tile.as_slice()]);
    let release =
        [platform.name.as_str(), &platform.version, device.reported.driver_version.as_str()];
    let details = hash(&release.map(str::as_bytes)) as u32;
    DeviceKey { format: Format::Second, card, details, place }
}
