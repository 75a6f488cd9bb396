//! Turns marks into the names that a job takes to claim a card.
//!
//! Two jobs keep off one card only if they work out at least one name in common, so a device gets a
//! name for every mark that it has. Jobs of different releases share a machine, so a name may be
//! added here, but never changed or dropped.

use super::key::{Place, hash};
use super::rare_cards::MOST_TILES;
use super::{Identity, Mark};
use crate::device::{Device, Kind, Uuid};

/// The number in the name of a socket. Only one job at a time can have it.
pub type Slot = u64;

/// Enough for the slices of one of NVIDIA's cards, and for a node's cards that share an address.
const SHARES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClaimName {
    /// This one slot. Nearly every name is of this kind.
    Whole(Slot),
    /// Any one of the eight slots from this one on. Jobs that each take a share do not get in each
    /// other's way, but each keeps out a job that needs all eight.
    Share(Slot),
}

impl ClaimName {
    /// A job needs one of these.
    pub fn slots(self) -> impl Iterator<Item = Slot> {
        let (first, count) = match self {
            Self::Whole(slot) => (slot, 1),
            Self::Share(first) => (first, SHARES),
        };
        (0..count).map(move |step| first.wrapping_add(step))
    }

    pub fn whole(self) -> Option<Slot> {
        match self {
            Self::Whole(slot) => Some(slot),
            Self::Share(_) => None,
        }
    }
}

impl Device {
    /// The names that claim this device, going by its own facts alone.
    pub fn claim_names(&self) -> Vec<ClaimName> {
        let Identity { marks, tile, number, .. } = &self.identity;
        let mut names = Vec::new();
        // The CPU is one card, however differently its drivers describe it.
        if self.kind == Kind::Cpu {
            names.push(format!("cpu {number}"));
        }
        names.extend(marks.iter().flat_map(|&(mark, place)| self.names_for(mark, place)));

        // A whole card of Intel's takes the names of every tile that it might have.
        let tiles = match *tile {
            Some(tile) => tile..=tile,
            None if self.is_intel_gpu() => 0..=MOST_TILES - 1,
            None => 0..=0,
        };
        let parts = tiles.flat_map(|tile| names.iter().map(move |name| (name, tile)));
        let wholes = parts.map(|(name, tile)| ClaimName::Whole(hash(&[name.as_bytes(), &[tile]])));
        wholes.chain(self.slice_names()).chain(self.shared_address_names()).collect()
    }

    /// A MIG slice may report the UUID of its card. A job whose `CUDA_VISIBLE_DEVICES` names a slice
    /// knows which one it has, but any other job may have any of them. So the first kind of job
    /// takes a share of the reported UUID, and the second kind takes every share.
    fn slice_names(&self) -> Vec<ClaimName> {
        let is_only_slice = self.is_mig_slice() && self.identity.place().is_none();
        let Some(reported) = self.reported.uuid.filter(|_| is_only_slice) else {
            return Vec::new();
        };
        let share = ClaimName::Share(hash(&[b"slices", &reported.0.to_be_bytes()]));
        if self.identity.marks.contains(&(Mark::Uuid(reported), None)) {
            share.slots().map(ClaimName::Whole).collect()
        } else {
            vec![share]
        }
    }

    /// Of AMD's cards that share an address, one job may know its card by number and another by UUID,
    /// and nothing says which number has which UUID. So a job that goes by number takes every share
    /// of that number, and a job that goes by UUID takes one share of every number.
    fn shared_address_names(&self) -> Vec<ClaimName> {
        let Identity { marks, number, cards_at_address, .. } = &self.identity;
        let Some(pci) = self.reported.pci.filter(|_| *cards_at_address > 1) else {
            return Vec::new();
        };
        let share = |number: usize| {
            ClaimName::Share(hash(&[
                pci.to_string().as_bytes(),
                &(number % cards_at_address).to_be_bytes(),
            ]))
        };
        if marks.iter().any(|(mark, _)| matches!(mark, Mark::Address(_))) {
            share(*number).slots().map(ClaimName::Whole).collect()
        } else {
            (0..*cards_at_address).map(share).collect()
        }
    }

    fn names_for(&self, mark: Mark, place: Option<Place>) -> Vec<String> {
        let Identity { marks, tile, number, .. } = &self.identity;
        let twin = place.map_or(0, |place| place.index);
        match mark {
            // A tile with no address is tied to its card only by its UUID without the last byte.
            Mark::Uuid(Uuid(uuid)) if tile.is_some() && marks.len() == 1 => {
                let card = if uuid as u8 <= MOST_TILES { uuid & !0xff } else { uuid };
                vec![format!("uuid {card:x} {twin}")]
            }
            Mark::Uuid(Uuid(uuid)) => vec![format!("uuid {uuid:x} {twin}")],
            Mark::Address(pci) => {
                let vendor = self.vendor.filter(|it| it.word().is_some()).map_or(0, |it| it.0);
                let by_address = format!("pci {vendor:x} {pci} {twin}");
                let by_number = format!("pci {vendor:x} {pci} card {number}");
                match (pci.domain, place) {
                    (Some(_), _) => vec![by_address],
                    // Other cards have this address, so it must not be claimed by itself.
                    (None, Some(_)) => vec![by_number],
                    // Another job may think that the address is shared, and go by the number.
                    (None, None) => vec![by_number, by_address],
                }
            }
            // A card's number changes when another model is hidden, and its place among its twins
            // does not. The first name is the only one that release 0.3.0 takes.
            Mark::Model(model) => {
                vec![format!("model {model:x} {number}"), format!("model {model:x} twin {twin}")]
            }
        }
    }
}
