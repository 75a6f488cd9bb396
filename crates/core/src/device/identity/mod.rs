//! Which card a device is. Counting each card once, claims, saved ids and the proxy all start from
//! the [`Identity`] that is worked out here.
//!
//! The common rule is short. A card is known by its *marks*: its UUID and its PCI address, or its
//! model if it has neither. Devices of one platform that have the same mark are *twins*, and are
//! told apart by their order. The cards for which that rule is not enough are in `rare_cards`.
//!
//! Saved ids hold hashes of marks, so what goes into a mark must never change.

mod claim_names;
mod earlier_drivers;
mod key;
mod namesakes;
mod rare_cards;
mod twins;
mod version_1;
mod version_2;
mod visibility;

#[cfg(test)]
mod tests;

pub use claim_names::{ClaimName, Slot};
pub use key::{DeviceKey, KEYS_FUNCTION, Place};
pub(super) use namesakes::tell_namesakes_apart;
pub use version_1::count_old_twins;
pub(super) use version_1::old_key;
pub use visibility::{CUDA_VARIABLE, Visibility};

use self::key::{Format, hash};
use super::address::{PciAddress, Uuid};
use super::facts::{Device, Platform};
use super::quirks;

/// Something by which a card is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Mark {
    Uuid(Uuid),
    Address(PciAddress),
    /// A hash of the model, for a card with nothing better.
    Model(u64),
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Identity {
    /// The best mark comes first. A mark that twins share comes with this device's place among them.
    pub marks: Vec<(Mark, Option<Place>)>,
    /// Which tile of its card the device is, counted from 0. `None` for a whole card.
    pub tile: Option<u8>,
    /// The number that the device would have in its driver's list if no variable hid any card.
    number: usize,
    /// For one of AMD's cards, how many cards of the machine have its address, itself included. It
    /// is 0 where that is not known.
    cards_at_address: usize,
    /// Every key that names the device. The first is the one to save.
    pub keys: Vec<DeviceKey>,
    /// The key by which ids of version 1 name the device.
    pub old_key: DeviceKey,
    /// Where other platforms of the same kind of driver offer this card too: the details in their
    /// keys.
    pub other_releases: Vec<u32>,
}

/// Gives an identity to each of a platform's devices.
pub fn identify(platform: &Platform, devices: &mut [Device], visibility: &Visibility) {
    by_todays_marks(platform, devices, visibility);
    earlier_drivers::add_keys(platform, devices, visibility);
}

fn by_todays_marks(platform: &Platform, devices: &mut [Device], visibility: &Visibility) {
    for device in devices.iter_mut() {
        device.identity.marks = reported_marks(device);
        device.identity.number = device.number;
    }
    rare_cards::correct_marks(platform, devices, visibility);
    for device in devices.iter_mut().filter(|device| device.identity.marks.is_empty()) {
        device.identity.marks.push((Mark::Model(model(device)), None));
    }
    twins::give_places(devices);
    for device in devices {
        device.identity.keys = version_2::keys(device, platform);
    }
}

fn reported_marks(device: &Device) -> Vec<(Mark, Option<Place>)> {
    let marks = [device.reported.uuid.map(Mark::Uuid), device.reported.pci.map(Mark::Address)];
    marks.into_iter().flatten().map(|mark| (mark, None)).collect()
}

fn model(device: &Device) -> u64 {
    // A CPU's memory and units follow the process's limits and binding, so they never count.
    let is_cpu = device.reported.type_bits & cl_sys::CL_DEVICE_TYPE_CPU != 0;
    let has_own_memory = !is_cpu && device.reported.has_unified_memory != Some(true);
    let units = device.reported.units.filter(|_| !is_cpu).unwrap_or(0);
    let gibibytes = device.gibibytes().filter(|_| has_own_memory).unwrap_or(0);
    hash(&[quirks::lasting_name(device).as_bytes(), &units.to_be_bytes(), &gibibytes.to_be_bytes()])
}

impl Identity {
    /// Whether the device has neither a UUID nor an address.
    pub fn is_anonymous(&self) -> bool {
        self.marks.iter().all(|(mark, _)| matches!(mark, Mark::Model(_)))
    }

    /// Every key that names the device, in either format.
    pub fn all_keys(&self) -> impl Iterator<Item = DeviceKey> {
        // Version 1 counts only the cards that the process sees. Among cards that share an address,
        // that says which card it is only if all of them are seen, in their own order.
        let among_all = Place { index: self.number, count: Some(self.cards_at_address) };
        let is_clear = self.cards_at_address < 2 || self.old_key.place == Some(among_all);
        self.keys.iter().copied().chain(is_clear.then_some(self.old_key))
    }

    /// Whether `saved` would name this device just as well as others that are like it.
    pub fn is_vague(&self, saved: DeviceKey) -> bool {
        let mut keys = self.keys.iter().chain([&self.old_key]);
        let has_twins = self.place().is_some() || self.cards_at_address > 1;
        let says_which =
            saved.place.is_some() && (saved.format == Format::Second || self.cards_at_address < 2);
        has_twins
            && !says_which
            && keys.any(|key| (key.format, key.card) == (saved.format, saved.card))
    }

    /// The device's place among its twins, if it has any.
    pub fn place(&self) -> Option<Place> {
        self.keys.first()?.place
    }
}
