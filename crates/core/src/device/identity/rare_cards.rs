//! The cards whose UUID and address do not say which card they are. Each case is one function that
//! corrects the marks that the driver gave.

use super::key::Place;
use super::visibility::{AmdCard, Visibility};
use super::{Identity, Mark};
use crate::device::{Device, Family, Platform, Tier, quirks};

/// The most tiles that one of Intel's cards has.
pub(super) const MOST_TILES: u8 = 4;

pub(super) fn correct_marks(platform: &Platform, devices: &mut [Device], visibility: &Visibility) {
    let device_count = devices.len();
    let addresses: Vec<_> = devices.iter().map(|device| device.reported.pci).collect();
    for device in devices.iter_mut() {
        if device.is_mig_slice() {
            mig_slice(&mut device.identity, visibility, device_count);
        } else if platform.family == Family::AmdApp {
            let in_sight = addresses.iter().filter(|&&it| it == device.reported.pci).count();
            amd_card(device, visibility, in_sight);
        } else if quirks::is_ponte_vecchio(device) {
            ponte_vecchio(&mut device.identity);
        }
    }
    if platform.tier() == Tier::Vendor {
        intel_tiles(devices, visibility);
    }
}

/// A slice of an NVIDIA card has the whole card's address, and may have its UUID too. So the
/// address is dropped, and the UUID in `CUDA_VISIBLE_DEVICES` is used if there is one.
fn mig_slice(identity: &mut Identity, visibility: &Visibility, device_count: usize) {
    identity.marks.retain(|(mark, _)| !matches!(mark, Mark::Address(_)));
    if let Some(named) = visibility.mig_slice().filter(|_| device_count == 1) {
        identity.marks = vec![(Mark::Uuid(named), None)];
    }
}

/// AMD's driver gives no UUID and no PCI domain, so cards that differ only in their domain all have
/// one address. The kernel says whether this machine has such cards. If it has, each one goes by
/// its number, or by the UUID with which a variable names it. `in_sight` is the number of this
/// process's devices that have the address.
fn amd_card(device: &mut Device, visibility: &Visibility, in_sight: usize) {
    let named = visibility.amd_card(device.number);
    if let Some(AmdCard::Number(number)) = named {
        device.identity.number = number;
    }
    if device.reported.pci.is_none_or(|pci| pci.domain.is_some()) {
        return;
    }
    let in_machine = visibility.cards_at_address_of(device);
    let identity = &mut device.identity;
    identity.cards_at_address = if in_sight > 1 { in_machine.max(in_sight) } else { in_machine };
    let count = match (named, identity.cards_at_address) {
        (Some(AmdCard::Uuid(uuid)), 2..) => return identity.marks = vec![(Mark::Uuid(uuid), None)],
        // The address is the better mark, since it holds without the variable too.
        (Some(AmdCard::Uuid(uuid)), _) => return identity.marks.push((Mark::Uuid(uuid), None)),
        (None, 2..) => Some(in_sight),
        // Where the kernel does not say, the variable may be hiding cards with this address.
        (Some(AmdCard::Number(_)), 0 | 2..) => None,
        (None, 0) | (_, 1) => return,
    };
    for (_, place) in identity.marks.iter_mut().filter(|(it, _)| matches!(it, Mark::Address(_))) {
        *place = Some(Place { index: identity.number, count });
    }
}

/// Intel's Data Center GPU Max gives root another UUID than it gives other users, so its address
/// is the better mark.
fn ponte_vecchio(identity: &mut Identity) {
    identity.marks.reverse();
}

/// Intel's driver may offer each tile of a card as a device. Newer drivers end a tile's UUID with
/// its number plus one. Older ones give every tile the card's UUID, and then only
/// `ZE_AFFINITY_MASK`, or else the order, says which tile it is.
fn intel_tiles(devices: &mut [Device], visibility: &Visibility) {
    let cards = devices.chunk_by_mut(|a, b| a.reported.uuid == b.reported.uuid);
    let cards = cards.filter(|card| card[0].is_intel_gpu() && card[0].reported.uuid.is_some());
    for (nth_card, card) in cards.enumerate() {
        let (card_number, named_tiles) = visibility.intel_card(nth_card).unzip();
        let (named_tiles, tile_count) = (named_tiles.unwrap_or_default(), card.len());
        for (order, device) in (0..MOST_TILES).zip(card) {
            for (mark, _) in &mut device.identity.marks {
                if let (Mark::Uuid(uuid), Some(number)) = (mark, card_number) {
                    *uuid = quirks::unmasked_intel_uuid(*uuid, number);
                }
            }
            device.identity.tile = match device.reported.uuid.map_or(0, |uuid| uuid.0 as u8) {
                last_byte @ 1..=MOST_TILES => Some(last_byte - 1),
                _ if named_tiles.len() == tile_count => Some(named_tiles[usize::from(order)]),
                _ => (tile_count > 1).then_some(order),
            };
        }
    }
}
