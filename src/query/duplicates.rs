//! One card counts once, however many drivers offer it.

use std::collections::BTreeMap;

use crate::device::{Device, Kind, Tier};

/// Pairs each duplicate among `best_first` with the device that is kept for its card.
pub(super) fn find_duplicates(devices: &[Device], best_first: &[usize]) -> Vec<(usize, usize)> {
    let platform_of = |&index: &usize| &devices[index].platform;
    if best_first
        .windows(2)
        .all(|pair| platform_of(&pair[0]).number == platform_of(&pair[1]).number)
    {
        return Vec::new();
    }
    let mut preferred = best_first.to_vec();
    preferred.sort_by_key(|at| (!platform_of(at).is_from_environment(), platform_of(at).tier));
    let members: Vec<&Device> = preferred.iter().map(|&index| &devices[index]).collect();

    let mut cards = Cards { first: (0..members.len()).collect(), members: &members };
    cards.join(|device| device.uuid, |a, b| a.vendor.is_none_or(|a| !a.rules_out(b.vendor)));
    cards.join(
        |device| Some(device.pci?.slot()),
        |a, b| addresses_agree(a, b) && a.vendor.zip(b.vendor).is_none_or(|(a, b)| a == b),
    );
    cards.join(
        |device| device.vendor.filter(|_| is_the_only_igpu(device, devices)),
        addresses_agree,
    );
    // A CPU or an emulator has no address, so only an environment's own driver replaces one.
    if members[0].platform.is_from_environment() {
        let sameness = |device: &Device| match device.kind {
            Kind::Cpu => Some(None),
            _ => is_anonymous(device)
                .then(|| Some((device.platform.name.as_str().to_owned(), device.title()))),
        };
        cards.join(sameness, |kept, other| {
            kept.platform.is_from_environment() && !other.platform.is_from_environment()
        });
    }

    let mut native_gpus = BTreeMap::new();
    for (member, device) in members.iter().enumerate() {
        if device.kind.is_gpu() && device.platform.tier != Tier::StandIn {
            native_gpus.entry(device.vendor).or_insert(member);
        }
    }
    let mut duplicates = Vec::new();
    for (member, device) in members.iter().enumerate() {
        let stands_in = device.kind.is_gpu() && device.platform.tier == Tier::StandIn;
        let native = native_gpus
            .get(&device.vendor)
            .filter(|_| stands_in && is_anonymous(device) && device.vendor.is_some());
        let kept = cards.first_of(*native.unwrap_or(&member));
        // A platform's own devices are always distinct: tiles of a card share its address.
        if members[kept].platform.number != device.platform.number {
            duplicates.push((preferred[member], preferred[kept]));
        }
    }
    duplicates
}

fn is_anonymous(device: &Device) -> bool {
    device.uuid.is_none() && device.pci.is_none()
}

fn addresses_agree(a: &Device, b: &Device) -> bool {
    a.pci.zip(b.pci).is_none_or(|(a, b)| a.matches(b))
}

/// Whether its platform offers no other integrated GPU of its vendor.
fn is_the_only_igpu(device: &Device, devices: &[Device]) -> bool {
    let is_alike = |other: &&Device| {
        other.kind == Kind::IntegratedGpu
            && (other.platform.number, other.vendor) == (device.platform.number, device.vendor)
    };
    device.kind == Kind::IntegratedGpu && devices.iter().filter(is_alike).nth(1).is_none()
}

/// Disjoint sets of members. One driver may know a card's UUID, another its address, and a
/// third both, so sameness has to be followed through.
struct Cards<'a> {
    members: &'a [&'a Device],
    first: Vec<usize>,
}

impl Cards<'_> {
    fn first_of(&mut self, mut member: usize) -> usize {
        while self.first[member] != member {
            self.first[member] = self.first[self.first[member]];
            member = self.first[member];
        }
        member
    }

    /// Joins the members that have one key and that `agree`, which gets the preferred one first.
    fn join<K: Ord>(
        &mut self,
        key: impl Fn(&Device) -> Option<K>,
        agree: impl Fn(&Device, &Device) -> bool,
    ) {
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (member, device) in self.members.iter().enumerate() {
            let Some(key) = key(device) else { continue };
            let group = groups.entry((key, device.kind.is_gpu())).or_default();
            for &earlier in group.iter().filter(|&&earlier| agree(self.members[earlier], device)) {
                let (a, b) = (self.first_of(earlier), self.first_of(member));
                self.first[a.max(b)] = a.min(b);
            }
            group.push(member);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::device::{Device, Driver, Kind, Vendor};
    use crate::query::samples::{at, device, gpu, listing, machine};

    fn by(vendor: Vendor, device: Device) -> Device {
        Device { vendor: Some(vendor), ..device }
    }

    #[test]
    fn an_address_merges_only_one_vendors_devices() {
        let card = |vendor| [by(vendor, at(1, gpu("", 8)))];
        let inventory = machine([
            listing("rusticl", card(Vendor::Amd)),
            listing("CUDA", card(Vendor::Nvidia)),
            listing("AMD", card(Vendor::Amd)),
        ]);
        assert_eq!(inventory.duplicates(), [(0, 2)]);
    }

    #[test]
    fn platforms_with_one_integrated_gpu_each_offer_the_same_one() {
        let igpu = |vendor| by(vendor, device("", Kind::IntegratedGpu));
        let inventory = machine([
            listing("A", [igpu(Vendor::Intel)]),
            listing("B", [igpu(Vendor::Amd), igpu(Vendor::Intel)]),
            listing("C", [igpu(Vendor::Amd), igpu(Vendor::Amd)]),
        ]);
        assert_eq!(inventory.duplicates(), [(2, 0)]);
    }

    #[test]
    fn an_environments_driver_is_kept_before_the_systems() {
        let offer = |name| listing(name, [device(name, Kind::Cpu), at(1, gpu("", 8))]);
        let mut conda = offer("PoCL");
        conda.platform.driver = Some(Driver { is_from_environment: true, ..Driver::default() });
        assert_eq!(machine([offer("Vendor"), conda]).duplicates(), [(1, 3), (0, 2)]);
    }
}
