//! Turns marks into the names that a job takes to claim a card.
//!
//! Two jobs keep off one card only if they work out at least one name in common, so a device gets a
//! name for every mark that it has. Jobs of different releases share a machine, so a name may be
//! added here, but never changed or dropped.

use super::key::{Place, hash};
use super::rare_cards::MOST_TILES;
use super::{Identity, Mark};
use crate::device::{Device, Kind, Uuid};

pub type ClaimName = u64;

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
        parts.map(|(name, tile)| hash(&[name.as_bytes(), &[tile]])).collect()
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
            Mark::Model(model) => vec![format!("model {model:x} {number}")],
        }
    }
}
