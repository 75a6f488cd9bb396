//! Numbers the devices of one platform that have the same mark, since only their order tells them
//! apart.

use std::collections::BTreeMap;

use super::Mark;
use super::key::Place;
use crate::device::{Device, Fact, PciAddress};

pub(super) fn give_places(devices: &mut [Device]) {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, Device { identity, .. }) in devices.iter().enumerate() {
        for &(mark, _) in &identity.marks {
            groups.entry((mark, identity.tile)).or_default().push(index);
        }
    }
    let failed: Vec<_> = (0..devices.len()).filter(|&index| devices[index].has_failed()).collect();
    for ((mark, _), members) in groups {
        // A device that failed is counted among those that it may be like. Otherwise the second of
        // two twins would become the first whenever the first failed, and take over its id.
        let mut twins = members.clone();
        twins.extend(failed.iter().filter(|&&it| may_be_twins(&devices[it], &devices[members[0]])));
        twins.sort_unstable();
        twins.dedup();
        if twins.len() > 1 {
            for member in members {
                let index = twins.partition_point(|&twin| twin < member);
                give_place(&mut devices[member], mark, Place { index, count: Some(twins.len()) });
            }
        }
    }
}

fn give_place(Device { identity, number, .. }: &mut Device, mark: Mark, mut place: Place) {
    // Cards whose address has no domain go by their number in the driver, because that is all that
    // a job knows when a variable shows it just one of them.
    if let Mark::Address(PciAddress { domain: None, .. }) = mark {
        let is_renumbered = identity.number != *number;
        place = Place { index: identity.number, count: place.count.filter(|_| !is_renumbered) };
    }
    for (_, known) in identity.marks.iter_mut().filter(|(own, _)| *own == mark) {
        known.get_or_insert(place);
    }
}

/// Whether a device that `failed` may be one that only its order tells from `other`.
pub(super) fn may_be_twins(failed: &Device, other: &Device) -> bool {
    let may_have_its_name = failed.unread.contains(Fact::NAME)
        || failed.reported.name.as_str() == other.reported.name.as_str();
    may_have_its_name && other.reported.uuid.is_none() && other.reported.pci.is_none()
}
