//! One card counts once, however many drivers offer it.

use super::ranking::sort;
use crate::device::{Device, Origin};

/// Pairs each duplicate among `best_first` with the device that is kept for its card.
pub(super) fn find_duplicates(devices: &[Device], best_first: &[usize]) -> Vec<(usize, usize)> {
    let mut preferred = best_first.to_vec();
    sort(&mut preferred, &|a, b| devices[a].platform.origin.cmp(&devices[b].platform.origin));
    let members: Vec<&Device> = preferred.iter().map(|&place| &devices[place]).collect();

    let mut cards = Cards((0..members.len()).collect());
    cards.join_equal(&keyed(&members, |device| Some(device.uuid?.0)));
    cards.join_equal(&keyed(&members, |device| Some(device.pci?.as_number())));

    let native_gpus = keyed(&members, |device| {
        gpu_vendor(device).filter(|_| device.platform.origin != Origin::StandIn)
    });
    let native_of = |device: &Device| {
        let anonymous = device.uuid.is_none() && device.pci.is_none();
        let vendor = gpu_vendor(device)
            .filter(|_| anonymous && device.platform.origin == Origin::StandIn)?;
        let first = native_gpus.partition_point(|&(other, _)| other < vendor);
        native_gpus.get(first).filter(|&&(other, _)| other == vendor).map(|&(_, member)| member)
    };

    let mut duplicates = Vec::new();
    for (member, device) in members.iter().enumerate() {
        let kept = cards.first_of(native_of(device).unwrap_or(member));
        // A platform's own devices are always distinct: tiles of a card share its address.
        if members[kept].platform.number != device.platform.number {
            duplicates.push((preferred[member], preferred[kept]));
        }
    }
    duplicates
}

fn gpu_vendor(device: &Device) -> Option<u128> {
    device.vendor_id.filter(|_| device.kind.is_gpu()).map(u128::from)
}

/// The members that have a key, sorted by it.
fn keyed(members: &[&Device], key: fn(&Device) -> Option<u128>) -> Vec<(u128, usize)> {
    let keys: Vec<_> = members.iter().map(|device| key(device)).collect();
    let mut order: Vec<_> = (0..keys.len()).collect();
    sort(&mut order, &|a, b| keys[a].cmp(&keys[b]));
    order.into_iter().filter_map(|member| Some((keys[member]?, member))).collect()
}

/// Disjoint sets of members. One driver may know a card's UUID, another its address, and a
/// third both, so sameness has to be followed through.
struct Cards(Vec<usize>);

impl Cards {
    fn first_of(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join_equal(&mut self, keyed: &[(u128, usize)]) {
        for pair in keyed.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let (a, b) = (self.first_of(pair[0].1), self.first_of(pair[1].1));
            self.0[a.max(b)] = a.min(b);
        }
    }
}
