//! What a process can find out about the cards that it does not see: the variables with which a
//! scheduler hides them, and the kernel's list. Where cards have nothing unique, these say which is
//! which.

use std::collections::{BTreeMap, BTreeSet};

use crate::device::{Device, Uuid};
use crate::os;

pub const CUDA_VARIABLE: &str = "CUDA_VISIBLE_DEVICES";

/// Each variable's entries. It has none if it is unset.
#[derive(Default)]
pub struct Visibility {
    cuda: Vec<String>,
    rocr: Vec<String>,
    ordinal: Vec<String>,
    intel: Vec<String>,
    /// Counts the machine's cards of a vendor that have a bus and device number.
    pub(super) cards_in_slot: Option<fn(u32, u32, u32) -> usize>,
}

/// Which of the machine's cards AMD's driver shows in some place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AmdCard {
    Number(usize),
    Uuid(Uuid),
}

impl Visibility {
    pub fn of_this_process() -> Self {
        let variables = Self::read(|name| std::env::var(name).unwrap_or_default());
        Self { cards_in_slot: Some(os::cards_in_slot), ..variables }
    }

    pub fn read(variable: impl Fn(&str) -> String) -> Self {
        let entries = |name| {
            let value = variable(name);
            let entries = value.split(',').map(str::trim).filter(|entry| !entry.is_empty());
            entries.map(String::from).collect()
        };
        Self {
            cuda: entries(CUDA_VARIABLE),
            rocr: entries("ROCR_VISIBLE_DEVICES"),
            ordinal: entries("GPU_DEVICE_ORDINAL"),
            intel: entries("ZE_AFFINITY_MASK"),
            cards_in_slot: None,
        }
    }

    /// How many of the machine's cards have the address of `device`, if its domain is left out. 0
    /// means that this is not known.
    pub(super) fn cards_at_address_of(&self, device: &Device) -> usize {
        let known = self.cards_in_slot.zip(device.vendor).zip(device.reported.pci);
        known.map_or(0, |((count, vendor), pci)| count(vendor.0, pci.bus, pci.device))
    }

    /// The slice that NVIDIA's driver shows, which is the first that is named.
    pub fn mig_slice(&self) -> Option<Uuid> {
        self.cuda.iter().find_map(|entry| entry.strip_prefix("MIG-")).map(Uuid::from_name)
    }

    /// `None` if no variable is set. OpenCL's ordinals count among the cards that ROCr shows.
    pub(super) fn amd_card(&self, number: usize) -> Option<AmdCard> {
        let card = |entry: &String| {
            entry.parse().map_or_else(|_| AmdCard::Uuid(Uuid::from_name(entry)), AmdCard::Number)
        };
        match self.ordinal.get(number).map(card) {
            Some(AmdCard::Number(ordinal)) => {
                self.rocr.get(ordinal).map(card).or(Some(AmdCard::Number(ordinal)))
            }
            Some(by_uuid) => Some(by_uuid),
            None => self.rocr.get(number).map(card),
        }
    }

    /// The number of the Nth card that Intel's driver shows, and the tiles of it that the mask
    /// names. There are none if it names the whole card.
    pub(super) fn intel_card(&self, nth_card: usize) -> Option<(u32, Vec<u8>)> {
        let mut cards = BTreeMap::<u32, BTreeSet<Option<u8>>>::new();
        for entry in &self.intel {
            let mut numbers = entry.split('.');
            if let Some(Ok(card)) = numbers.next().map(str::parse) {
                let tile = numbers.next().and_then(|tile| tile.parse().ok());
                cards.entry(card).or_default().insert(tile);
            }
        }
        let (card, tiles) = cards.into_iter().nth(nth_card)?;
        Some((card, tiles.into_iter().collect::<Option<_>>().unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use super::{AmdCard, Visibility};

    #[test]
    fn ordinals_count_among_the_cards_that_rocr_shows() {
        for (rocr, ordinal, first) in
            [("", "", None), ("2,3", "", Some(2)), ("", "1", Some(1)), ("2,3", "1", Some(3))]
        {
            let value = |name: &str| if name.starts_with("ROCR") { rocr } else { ordinal }.into();
            assert_eq!(Visibility::read(value).amd_card(0), first.map(AmdCard::Number));
        }
    }

    #[test]
    fn either_of_amds_variables_can_name_a_card_by_its_uuid() {
        let named = |variable| {
            Visibility::read(|name| if name == variable { "GPU-1f" } else { "" }.into()).amd_card(0)
        };
        assert!(matches!(named("GPU_DEVICE_ORDINAL"), Some(AmdCard::Uuid(_))));
        assert_eq!(named("GPU_DEVICE_ORDINAL"), named("ROCR_VISIBLE_DEVICES"));
    }

    #[test]
    fn intels_cards_come_in_their_own_order() {
        let visibility = Visibility::read(|_| "3.1, 1,1.0,2.1,2.0".into());
        let expected = [Some((1, vec![])), Some((2, vec![0, 1])), Some((3, vec![1])), None];
        assert_eq!([0, 1, 2, 3].map(|nth| visibility.intel_card(nth)), expected);
    }
}
