//! Which card a device is. Counting once, claims, saved ids and the proxy all start from this.
//!
//! Saved ids hold hashes of what is worked out here, so what goes into those must never change.

use std::collections::BTreeMap;

use super::address::{PciAddress, Uuid};
use super::facts::{Device, Fact};
use super::key::{DeviceKey, Format, Place, hash};
use super::kind::Kind;
use super::listing::Listing;
use super::names::{Family, Tier, Vendor};
use super::quirks;
use super::visibility::{AmdCard, Visibility};

/// The most tiles that one of Intel's cards has.
const MOST_TILES: u8 = 4;

/// Something by which a card is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Mark {
    Uuid(Uuid),
    Address(PciAddress),
    /// A hash of the model, for a card with nothing better.
    Model(u64),
}

/// Jobs that hold one name may be on one card.
pub type ClaimName = u64;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Identity {
    /// Best first, each with the device's place among its platform's others that have this mark.
    pub marks: Vec<(Mark, Option<Place>)>,
    /// The tile of its card that it is, counted from 0.
    pub tile: Option<u8>,
    /// Its number in its driver, had no variable hidden any card.
    number: usize,
    /// Every key that names it. The first is the one to save.
    pub keys: Vec<DeviceKey>,
    /// The key by which ids of version 1 name the device.
    pub old_key: DeviceKey,
    /// Where other releases of the same driver offer this card too: the details in their keys.
    pub other_releases: Vec<u32>,
}

impl Listing {
    /// Gives each device its identity.
    pub fn identify(&mut self, visibility: &Visibility) {
        let Self { platform, devices } = self;
        let family = platform.family;
        let device_count = devices.len();
        for device in devices.iter_mut() {
            device.identity = Identity::of(device, family, visibility, device_count);
        }
        if family.tier() == Tier::Vendor {
            find_tiles(devices, visibility);
        }
        place_twins(devices);
        for device in devices {
            let release = [
                platform.name.as_str(),
                &platform.version,
                device.reported.driver_version.as_str(),
            ];
            device.identity.keys = keys(device, family, hash(&release.map(str::as_bytes)) as u32);
        }
    }
}

impl Identity {
    fn of(device: &Device, family: Family, visibility: &Visibility, device_count: usize) -> Self {
        let (mut uuid, mut address) =
            (device.reported.uuid, device.reported.pci.map(|pci| (pci, None)));
        let mut number = device.number;
        if device.is_mig_slice() {
            // A slice has its card's address, and may have its card's UUID.
            address = None;
            uuid = visibility.mig_slice().filter(|_| device_count == 1).or(uuid);
        } else if family == Family::AmdApp {
            let named = visibility.amd_card(number);
            if let Some(AmdCard::Number(named)) = named {
                number = named;
            }
            // Where its twins are in sight, they show that the address is shared.
            if quirks::shares_its_address(device) && (named.is_some() || device_count == 1) {
                let place = Place { index: number, count: named.is_none().then_some(device_count) };
                match named {
                    Some(AmdCard::Uuid(named)) => (uuid, address) = (Some(named), None),
                    _ => address = address.map(|(pci, _)| (pci, Some(place))),
                }
            }
        }
        let mut marks = Vec::from_iter(uuid.map(|uuid| (Mark::Uuid(uuid), None)));
        marks.extend(address.map(|(pci, place)| (Mark::Address(pci), place)));
        if quirks::is_ponte_vecchio(device) {
            // Root gets another UUID for it than other users do.
            marks.reverse();
        }
        if marks.is_empty() {
            marks.push((Mark::Model(model(device)), None));
        }
        Self { marks, number, old_key: device.identity.old_key, ..Self::default() }
    }

    /// Whether it has neither a UUID nor an address.
    pub fn is_anonymous(&self) -> bool {
        self.marks.iter().all(|(mark, _)| matches!(mark, Mark::Model(_)))
    }

    pub fn place(&self) -> Option<Place> {
        self.keys.first()?.place
    }
}

fn model(device: &Device) -> u64 {
    // A CPU's memory and units follow the process's limits and binding, so they never count.
    let is_cpu = device.reported.type_bits & cl_sys::CL_DEVICE_TYPE_CPU != 0;
    let has_own_memory = !is_cpu && device.reported.has_unified_memory != Some(true);
    let units = device.reported.units.filter(|_| !is_cpu).unwrap_or(0);
    let gibibytes = device.gibibytes().filter(|_| has_own_memory).unwrap_or(0);
    hash(&[quirks::lasting_name(device).as_bytes(), &units.to_be_bytes(), &gibibytes.to_be_bytes()])
}

/// Newer drivers end a tile's UUID with its number plus one. Older ones give each tile its card's
/// UUID, and then only the mask or the order says which it is.
fn find_tiles(devices: &mut [Device], visibility: &Visibility) {
    let cards = devices.chunk_by_mut(|a, b| a.reported.uuid == b.reported.uuid);
    let cards = cards.filter(|card| card[0].is_intel_gpu() && card[0].reported.uuid.is_some());
    for (nth_card, card) in cards.enumerate() {
        let (number, named) = visibility.intel_card(nth_card).unzip();
        let (named, count) = (named.unwrap_or_default(), card.len());
        for (order, device) in (0..MOST_TILES).zip(card) {
            for (mark, _) in &mut device.identity.marks {
                if let (Mark::Uuid(uuid), Some(number)) = (mark, number) {
                    *uuid = quirks::unmasked_intel_uuid(*uuid, number);
                }
            }
            device.identity.tile = match device.reported.uuid.map_or(0, |uuid| uuid.0 as u8) {
                last @ 1..=MOST_TILES => Some(last - 1),
                _ if named.len() == count => Some(named[usize::from(order)]),
                _ => (count > 1).then_some(order),
            };
        }
    }
}

/// Numbers the devices that have one mark. A failed device keeps its place among those that it may
/// be like, or else its twin would take over its identity.
fn place_twins(devices: &mut [Device]) {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, Device { identity, .. }) in devices.iter().enumerate() {
        for &(mark, _) in &identity.marks {
            groups.entry((mark, identity.tile)).or_default().push(index);
        }
    }
    let failed: Vec<_> = (0..devices.len()).filter(|&index| devices[index].has_failed()).collect();
    for ((mark, _), members) in groups {
        let mut twins = members.clone();
        twins.extend(failed.iter().filter(|&&it| devices[it].may_be_twin_of(&devices[members[0]])));
        twins.sort_unstable();
        twins.dedup();
        for &member in members.iter().filter(|_| twins.len() > 1) {
            let index = twins.partition_point(|&twin| twin < member);
            let Device { identity, number, .. } = &mut devices[member];
            let place = match mark {
                // The variable that shows one of these cards alone gives its number in the driver.
                Mark::Address(PciAddress { domain: None, .. }) => Place {
                    index: identity.number,
                    count: (identity.number == *number).then_some(twins.len()),
                },
                _ => Place { index, count: Some(twins.len()) },
            };
            for (_, known) in identity.marks.iter_mut().filter(|(own, _)| *own == mark) {
                known.get_or_insert(place);
            }
        }
    }
}

fn keys(device: &Device, family: Family, release: u32) -> Vec<DeviceKey> {
    let Identity { marks, tile, number, .. } = &device.identity;
    let driver = family.word().filter(|_| family.tier() != Tier::Vendor).unwrap_or_default();
    let vendor = device.vendor.map_or(0, |vendor| vendor.0);
    let key = |&(mark, place): &(Mark, Option<Place>)| {
        let bytes = match mark {
            Mark::Uuid(uuid) => uuid.0.to_be_bytes().to_vec(),
            Mark::Address(PciAddress { domain, bus, device: slot, function }) => {
                // Other units in the same slot are another card.
                let units = device.reported.units.unwrap_or(0);
                let numbers = [vendor, domain.unwrap_or(0), bus, slot, function, units];
                numbers.map(u32::to_be_bytes).concat()
            }
            Mark::Model(model) => [&vendor.to_be_bytes()[..], &model.to_be_bytes()].concat(),
        };
        let card = hash(&[driver.as_bytes(), &bytes, tile.as_slice()]);
        DeviceKey { format: Format::Second, card, details: release, place }
    };
    let mut keys: Vec<_> = marks.iter().map(key).collect();
    // A card whose address may be shared answers with and without its number, since it is not
    // always known to be shared.
    if let [(mark @ Mark::Address(PciAddress { domain: None, .. }), place)] = marks[..] {
        match place {
            None => keys.push(key(&(mark, Some(Place { index: *number, count: None })))),
            Some(_) if quirks::shares_its_address(device) => keys.push(key(&(mark, None))),
            Some(_) => {}
        }
    }
    keys
}

impl Device {
    /// Whether this device, which failed, may be one that only its order tells from `other`.
    pub(super) fn may_be_twin_of(&self, other: &Self) -> bool {
        let has_its_name = self.unread.contains(Fact::NAME)
            || self.reported.name.as_str() == other.reported.name.as_str();
        has_its_name && other.reported.uuid.is_none() && other.reported.pci.is_none()
    }

    fn is_intel_gpu(&self) -> bool {
        self.kind.is_gpu() && self.vendor == Some(Vendor::INTEL)
    }

    /// The names that a job takes to claim this device, going by its own facts alone.
    pub fn claim_names(&self) -> Vec<ClaimName> {
        let Identity { marks, tile, number, .. } = &self.identity;
        let mut names = Vec::new();
        // The CPU is one card, which a driver may offer several times.
        if self.kind == Kind::Cpu {
            names.push(format!("cpu {number}"));
        }
        let vendor = self.vendor.filter(|vendor| vendor.word().is_some()).map_or(0, |it| it.0);
        for &(mark, place) in marks {
            let twin = place.map_or(0, |place| place.index);
            match mark {
                // Without an address, only the rest of its UUID ties a tile to its card.
                Mark::Uuid(Uuid(uuid)) if tile.is_some() && marks.len() == 1 => {
                    let card = if uuid as u8 <= MOST_TILES { uuid & !0xff } else { uuid };
                    names.push(format!("uuid {card:x} {twin}"));
                }
                Mark::Uuid(Uuid(uuid)) => names.push(format!("uuid {uuid:x} {twin}")),
                Mark::Address(pci) => {
                    if pci.domain.is_none() {
                        names.push(format!("pci {vendor:x} {pci} card {number}"));
                    }
                    if pci.domain.is_some() || place.is_none() {
                        names.push(format!("pci {vendor:x} {pci} {twin}"));
                    }
                }
                // The driver's own number stays as it is when a twin fails.
                Mark::Model(model) => names.push(format!("model {model:x} {number}")),
            }
        }
        let tiles = match *tile {
            Some(tile) => tile..=tile,
            None if self.is_intel_gpu() => 0..=MOST_TILES - 1,
            None => 0..=0,
        };
        let parts = tiles.flat_map(|tile| names.iter().map(move |name| (name, tile)));
        parts.map(|(name, tile)| hash(&[name.as_bytes(), &[tile]])).collect()
    }
}
