//! Works out which devices are the same card.
//!
//! One GPU is often offered by several drivers, such as its vendor's and rusticl. If each counted,
//! `index=1` could select the first card again, and two jobs could claim one card. Drivers give
//! different facts, so devices are joined by whatever clues they share.

use std::collections::{BTreeMap, BTreeSet};

use super::{ClaimName, Device, Kind, Mark, Tier};

#[derive(Default)]
pub(super) struct Cards {
    /// For each device, the number of its card. A stand-in's GPU that has neither a UUID nor an
    /// address gets every card that it might be.
    of_device: Vec<Vec<usize>>,
    /// For each device, its place in the order of preference. Of one card's devices, queries keep
    /// the one with the lowest place.
    preference: Vec<usize>,
}

/// What two devices of one card have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    Mark { mark: Mark, twin: usize, is_gpu: bool },
    OnlyIntegratedGpuOf(u32),
    Cpu,
}

impl Cards {
    /// `by_memory` ranks the devices, and decides between drivers of one tier.
    pub fn new(devices: &[Device], by_memory: &[usize]) -> Self {
        let mut preferred = by_memory.to_vec();
        preferred.sort_by_key(|&index| {
            let Device { platform, kind, .. } = &devices[index];
            (platform.precedence(), (*kind != Kind::Cpu).then(|| platform.tier()))
        });
        let mut preference = vec![0; devices.len()];
        preferred.iter().enumerate().for_each(|(place, &index)| preference[index] = place);

        let cards = join_by_clues(devices);
        let natives = preferred.iter().filter(|&&index| is_native_gpu(&devices[index]));
        let natives: Vec<_> = natives.map(|&index| (&devices[index], cards[index])).collect();
        let of_device = devices.iter().zip(&cards).map(|(device, &own)| {
            let mut cards = if is_anonymous_stand_in(device) {
                cards_behind(device, &natives)
            } else {
                Vec::new()
            };
            if cards.is_empty() {
                cards.push(own);
            }
            cards
        });
        Self { of_device: of_device.collect(), preference }
    }

    /// Pairs each duplicate in `among` with the device that is kept for its card.
    pub fn duplicates(&self, devices: &[Device], among: &[usize]) -> Vec<(usize, usize)> {
        let mut preferred = among.to_vec();
        preferred.sort_by_key(|&index| self.preference[index]);
        let mut kept_for_card = vec![None; devices.len()];
        let mut duplicates = Vec::new();
        for index in preferred {
            let cards = &self.of_device[index];
            // A platform's own devices are always distinct, as the tiles of a card are.
            let mut kept = cards.iter().filter_map(|&card| kept_for_card[card]);
            match kept.find(|&kept| !on_one_platform(&devices[kept], &devices[index])) {
                Some(kept) => duplicates.push((index, kept)),
                None => cards.iter().for_each(|&card| _ = kept_for_card[card].get_or_insert(index)),
            }
        }
        duplicates
    }

    /// For each device, the names that claim it: its own, and those that other drivers have for
    /// its card. So two jobs clash even if each sees the card through another driver.
    pub fn claim_names(&self, devices: &[Device]) -> Vec<Vec<ClaimName>> {
        let mut members = vec![Vec::new(); devices.len()];
        for (index, cards) in self.of_device.iter().enumerate() {
            cards.iter().for_each(|&card| members[card].push(index));
        }
        let names = devices.iter().zip(&self.of_device).map(|(device, cards)| {
            let fellows = cards.iter().flat_map(|&card| &members[card]);
            let (siblings, mut others): (Vec<usize>, Vec<usize>) =
                fellows.partition(|&&other| on_one_platform(&devices[other], device));
            if !is_anonymous_stand_in(device) {
                // A tile must not take the names that another driver has for the whole card, or a
                // job on the other tile would be locked out. Nor may a device take the names of a
                // stand-in's GPU that could be either of two cards, or jobs on those two cards
                // would block each other.
                let is_whole = siblings.len() == 1 && device.identity.tile.is_none();
                others.retain(|&other| is_whole && self.of_device[other].len() == 1);
            }
            let others = others.into_iter().flat_map(|other| devices[other].claim_names());
            Vec::from_iter(BTreeSet::from_iter(device.claim_names().into_iter().chain(others)))
        });
        names.collect()
    }
}

/// For each device, a number for its card. One driver may know a card's UUID, another its address,
/// and a third both, so sameness has to be followed through.
fn join_by_clues(devices: &[Device]) -> Vec<usize> {
    let mut cards: Vec<_> = (0..devices.len()).collect();
    let mut groups = BTreeMap::<Clue, Vec<usize>>::new();
    for (index, device) in devices.iter().enumerate() {
        for clue in clues(device, devices) {
            let contradicts = contradiction(&clue);
            let group = groups.entry(clue).or_default();
            for &other in group.iter().filter(|&&other| !contradicts(&devices[other], device)) {
                let (kept, merged) = (cards[other], cards[index]);
                if kept != merged {
                    cards.iter_mut().filter(|card| **card == merged).for_each(|card| *card = kept);
                }
            }
            group.push(index);
        }
    }
    cards
}

fn clues(device: &Device, devices: &[Device]) -> Vec<Clue> {
    if device.kind == Kind::Cpu {
        return vec![Clue::Cpu];
    }
    let is_gpu = device.kind.is_gpu();
    let marks = device.identity.marks.iter().filter_map(|&(mut mark, place)| {
        let mut twin = 0;
        match &mut mark {
            Mark::Uuid(_) => {}
            Mark::Address(address) => address.domain = None,
            Mark::Model(_) if device.has_failed() || device.reported.name.known().is_none() => {
                return None;
            }
            Mark::Model(_) => twin = place.map_or(0, |place| place.index),
        }
        Some(Clue::Mark { mark, twin, is_gpu })
    });
    let vendor = device.vendor.filter(|_| is_the_only_igpu(device, devices));
    marks.chain(vendor.map(|vendor| Clue::OnlyIntegratedGpuOf(vendor.0))).collect()
}

/// Gives the test that overrules `clue`: if it holds for two devices, they are different cards even
/// though they share the clue.
fn contradiction(clue: &Clue) -> fn(&Device, &Device) -> bool {
    fn addresses_differ(a: &Device, b: &Device) -> bool {
        a.reported.pci.zip(b.reported.pci).is_some_and(|(a, b)| !a.matches(b))
    }
    match clue {
        Clue::Mark { mark: Mark::Address(_), .. } => {
            |a, b| addresses_differ(a, b) || a.vendor.zip(b.vendor).is_some_and(|(a, b)| a != b)
        }
        // Different cards can be of one model. So the model joins devices only when their platforms
        // have the same name, which means that one driver is installed twice.
        Clue::Mark { mark: Mark::Model(_), .. } => {
            |a, b| a.platform.name.as_str() != b.platform.name.as_str()
        }
        Clue::Mark { .. } => |a, b| a.vendor.is_some_and(|vendor| vendor.rules_out(b.vendor)),
        Clue::OnlyIntegratedGpuOf(_) => addresses_differ,
        Clue::Cpu => |_, _| false,
    }
}

/// The cards of the `natives` that a stand-in's GPU may be.
fn cards_behind(stand_in: &Device, natives: &[(&Device, usize)]) -> Vec<usize> {
    let is_kind_known =
        stand_in.reported.has_unified_memory.is_some() || stand_in.kind == Kind::IntegratedGpu;
    let mut alike = natives.to_vec();
    alike.retain(|(native, _)| {
        native.vendor == stand_in.vendor && (native.kind == stand_in.kind || !is_kind_known)
    });
    // Drivers report different sizes for one card. So the size narrows the choice only if some
    // candidate has exactly this one.
    if alike.iter().any(|(native, _)| native.gibibytes() == stand_in.gibibytes()) {
        alike.retain(|(native, _)| native.gibibytes() == stand_in.gibibytes());
    }
    let mut seen = BTreeSet::new();
    alike.into_iter().map(|(_, card)| card).filter(|&card| seen.insert(card)).collect()
}

fn is_native_gpu(device: &Device) -> bool {
    device.kind.is_gpu() && device.platform.tier() != Tier::StandIn
}

fn is_anonymous_stand_in(device: &Device) -> bool {
    device.kind.is_gpu()
        && device.platform.tier() == Tier::StandIn
        && device.identity.is_anonymous()
        && device.vendor.is_some()
}

fn on_one_platform(a: &Device, b: &Device) -> bool {
    a.platform.number == b.platform.number
}

/// Whether its platform offers no other integrated GPU of its vendor.
fn is_the_only_igpu(device: &Device, devices: &[Device]) -> bool {
    let is_alike = |other: &&Device| {
        other.kind == Kind::IntegratedGpu
            && other.vendor == device.vendor
            && on_one_platform(other, device)
    };
    device.kind == Kind::IntegratedGpu && devices.iter().filter(is_alike).nth(1).is_none()
}

#[cfg(test)]
mod tests {
    use crate::device::samples::{at, device, gpu, listing, machine};
    use crate::device::{Device, Driver, Kind, Precedence, Vendor};

    fn by(vendor: Vendor, device: Device) -> Device {
        Device { vendor: Some(vendor), ..device }
    }

    #[test]
    fn an_address_merges_only_one_vendors_devices() {
        let card = |vendor| [by(vendor, at(1, gpu("", 8)))];
        let inventory = machine([
            listing("rusticl", card(Vendor::AMD)),
            listing("CUDA", card(Vendor::NVIDIA)),
            listing("AMD", card(Vendor::AMD)),
        ]);
        assert_eq!(inventory.duplicates(), [(0, 2)]);
    }

    #[test]
    fn platforms_with_one_integrated_gpu_each_offer_the_same_one() {
        let igpu = |vendor| by(vendor, device("", Kind::IntegratedGpu));
        let inventory = machine([
            listing("A", [igpu(Vendor::INTEL)]),
            listing("B", [igpu(Vendor::AMD), igpu(Vendor::INTEL)]),
            listing("C", [igpu(Vendor::AMD), igpu(Vendor::AMD)]),
        ]);
        assert_eq!(inventory.duplicates(), [(2, 0)]);
    }

    #[test]
    fn a_conda_environments_driver_is_kept_before_the_systems() {
        let offer = |name| listing(name, [device(name, Kind::Cpu), at(1, gpu("", 8))]);
        let mut conda = offer("PoCL");
        conda.platform.driver = Some(Driver { precedence: Precedence::First, ..Driver::default() });
        assert_eq!(machine([offer("Vendor"), conda]).duplicates(), [(0, 2), (1, 3)]);
    }
}
