//! The names by which a card is claimed. A job takes all of them, so two jobs clash whichever
//! driver or target each came by.

use std::collections::HashMap;

use opencl_target::device::Device;

use crate::linux::sockets::held;
use crate::probe::Probed;

pub fn claim_name(card: &str) -> String {
    format!("claim/{card}")
}

/// The names of each device of `probed.inventory()`.
pub fn card_names(probed: &Probed) -> Vec<Vec<String>> {
    // A platform's devices are distinct even where they share a name, as a card's tiles do.
    let mut earlier = HashMap::new();
    let whole = probed.whole.devices();
    let numbered = whole.iter().map(|device| {
        let names = own_names(device).into_iter().map(|name| {
            let count = earlier.entry((device.platform.number, name.clone())).or_insert(0);
            *count += 1;
            // A job that holds cards may share them out again, under names of the next depth.
            format!("{}-{name}-{count}", probed.claim_depth)
        });
        names.collect::<Vec<_>>()
    });
    let mut names: Vec<_> = numbered.collect();
    for &(duplicate, kept) in probed.whole.duplicates() {
        let mut all = [&names[duplicate][..], &names[kept]].concat();
        all.sort_unstable();
        all.dedup();
        names[duplicate] = all;
    }
    let Some(limit) = &probed.limit else { return names };
    let in_whole = |device: &Device| {
        let is_it = |it: &Device| {
            it.key_in_driver == device.key_in_driver && it.platform.driver == device.platform.driver
        };
        whole.iter().position(is_it).map(|index| names[index].clone()).unwrap_or_default()
    };
    limit.visible.devices().iter().map(in_whole).collect()
}

fn own_names(device: &Device) -> Vec<String> {
    let uuid = device.uuid.map(|uuid| format!("uuid-{:032x}", uuid.0));
    // Jobs on different slices of one card must not wait for each other.
    let pci = device.pci.filter(|_| !device.is_mig_slice()).map(|pci| {
        let (bus, slot, function) = pci.slot();
        format!("pci-{:x}-{bus:x}-{slot:x}-{function:x}", pci.domain.unwrap_or(0))
    });
    let names: Vec<_> = uuid.into_iter().chain(pci).collect();
    if names.is_empty() { vec![format!("key-{:016x}", device.key.card)] } else { names }
}

/// For each device of `probed.inventory()`, whether a job holds it.
pub fn claimed(probed: &Probed) -> Vec<bool> {
    let held = held();
    if held.is_empty() {
        return vec![false; probed.inventory().devices().len()];
    }
    let is_held = |names: &Vec<String>| names.iter().any(|name| held.contains(&claim_name(name)));
    card_names(probed).iter().map(is_held).collect()
}
