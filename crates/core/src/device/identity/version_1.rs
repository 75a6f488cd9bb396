//! The keys that release 0.2.0 wrote into ids. Users have stored them, so nothing here may change.

use std::collections::BTreeMap;

use super::key::{DeviceKey, Format, Place, hash};
use super::twins::may_be_twins;
use crate::device::{Device, Listing, Platform};

/// Takes a device as its driver describes it, before any quirk is applied.
pub fn old_key(device: &Device, platform: &Platform) -> DeviceKey {
    // Mesa ends a name with the versions of LLVM and the kernel, in parentheses.
    let name = device.reported.name.as_str();
    let (model, remarks) = name.split_once(" (").unwrap_or((name, ""));
    let chip: String = remarks.split([',', ')']).filter(|part| !part.contains('.')).collect();
    let uuid = device.reported.uuid.map_or(0, |uuid| uuid.0).to_be_bytes();
    let pci = device
        .reported
        .pci
        .map_or([u32::MAX; 4], |pci| [pci.domain.unwrap_or(0), pci.bus, pci.device, pci.function]);
    let pci = pci.map(u32::to_be_bytes);
    // A CPU's memory and units follow the process's limits and binding, so they never count.
    let is_cpu = device.reported.type_bits & cl_sys::CL_DEVICE_TYPE_CPU != 0;
    let size = [device.reported.memory.unwrap_or(0), device.reported.units.unwrap_or(0).into()];
    let size = size.map(|number| if is_cpu { 0 } else { number });
    let has_own_memory =
        device.reported.uuid.is_none() && device.reported.has_unified_memory != Some(true);
    let gibibytes = if has_own_memory { size[0].saturating_add(1 << 29) >> 30 } else { 0 };
    let card = hash(&[
        platform.name.as_str().as_bytes(),
        model.as_bytes(),
        chip.as_bytes(),
        device.reported.board_name.as_str().as_bytes(),
        if device.reported.uuid.is_some() { &uuid } else { pci.as_flattened() },
        &gibibytes.to_be_bytes(),
    ]);
    let details = hash(&[
        platform.version.as_bytes(),
        name.as_bytes(),
        device.reported.vendor_name.as_str().as_bytes(),
        &device.reported.version_bytes,
        device.reported.driver_version.as_str().as_bytes(),
        pci.as_flattened(),
        size.map(u64::to_be_bytes).as_flattened(),
    ]);
    DeviceKey { format: Format::First, card, details: details as u32, place: None }
}

/// Completes each device's key with its place among the devices that are like it.
pub fn count_old_twins(listings: &mut [Listing]) {
    let mut cards = BTreeMap::new();
    let mut twins = BTreeMap::new();
    for device in listings.iter().flat_map(|listing| &listing.devices) {
        *cards.entry(device.identity.old_key.card).or_insert(0) += 1;
        *twins.entry(hashes(device)).or_insert(0) += 1;
    }
    let mut earlier_twins = BTreeMap::new();
    for Listing { devices, .. } in listings {
        let failed: Vec<_> = devices.iter().filter(|device| device.has_failed()).cloned().collect();
        for device in devices {
            // A failed device keeps its place. Otherwise its twin would take over its key.
            let is_uncounted =
                |other: &&Device| hashes(other) != hashes(device) && may_be_twins(other, device);
            let uncounted: Vec<_> = failed.iter().filter(is_uncounted).collect();
            let earlier = earlier_twins.entry(hashes(device)).or_insert(0);
            let index = *earlier + uncounted.iter().filter(|it| it.number < device.number).count();
            *earlier += 1;
            let count = Some(twins[&hashes(device)] + uncounted.len());
            let has_company = cards[&device.identity.old_key.card] + uncounted.len() > 1;
            device.identity.old_key.place = has_company.then_some(Place { index, count });
        }
    }
}

fn hashes(device: &Device) -> (u64, u32) {
    (device.identity.old_key.card, device.identity.old_key.details)
}
