//! Compares the kernel's GPUs with the listed devices, to find the cards that have no device.

use std::sync::LazyLock;

use opencl_target_core::device::{Device, Kind, PciAddress, Vendor};
use opencl_target_core::printable::brief;

use super::makers::Maker;
use crate::system::linux::gpus::{Gpu, gpus, listed_name};
use crate::system::linux::nodes::{NodeState, node_state};

pub struct Card {
    pub gpu: Gpu,
    pub maker: &'static Maker,
    /// The state of the card's own device node.
    pub node: NodeState,
}

/// Every card of the machine. They are read once, when they are first needed.
pub static CARDS: LazyLock<Vec<Card>> = LazyLock::new(|| {
    let card = |gpu: Gpu| Card {
        maker: Maker::of(gpu.vendor),
        // A card whose node is not known is given the benefit of the doubt.
        node: gpu.node.as_deref().map_or(NodeState::Usable, node_state),
        gpu,
    };
    gpus().into_iter().map(card).collect()
});

impl Card {
    /// Whether nothing in the kernel keeps this process from the card.
    pub fn is_in_reach(&self) -> bool {
        self.gpu.kernel_driver.is_some()
            && !self.is_passed_through()
            && self.node == NodeState::Usable
    }

    /// Whether its kernel driver only keeps it for virtual machines.
    pub fn is_passed_through(&self) -> bool {
        let keepers = ["vfio-pci", "xe-vfio-pci", "pci-stub", "pciback", "gim"];
        self.gpu.kernel_driver.as_deref().is_some_and(|driver| keepers.contains(&driver))
    }

    /// What the card may be. Intel's integrated GPU always has one address. AMD's cannot be told.
    pub fn kinds(&self) -> &'static [Kind] {
        match self.gpu.vendor {
            Vendor::AMD => &[Kind::DiscreteGpu, Kind::IntegratedGpu],
            Vendor::INTEL if self.gpu.address.slot() == (0, 2, 0) => &[Kind::IntegratedGpu],
            _ => &[Kind::DiscreteGpu],
        }
    }

    pub fn name(&self) -> Option<String> {
        let (name, maker) =
            (self.gpu.name.clone().or_else(|| listed_name(&self.gpu))?, self.maker.name);
        Some(if name.starts_with(maker) { name } else { format!("{maker} {name}") })
    }

    /// How a message refers to the card, without its address.
    pub fn title(&self) -> String {
        self.name().map_or_else(|| format!("{} GPU", self.maker.name), brief)
    }

    /// Whether one of `devices` is this card, or may be.
    pub fn is_among(&self, devices: &[Device]) -> bool {
        let gpus = devices.iter().filter(|device| device.kind.is_gpu() || device.has_failed());
        gpus.filter(|device| !self.gpu.vendor.rules_out(device.vendor)).any(|device| {
            match device.reported.pci.map(cards_at).filter(|cards| !cards.is_empty()) {
                Some(cards) => cards.contains(&self.gpu.address),
                // The device gives no address, or one that the kernel does not know.
                None => self.is_in_reach() && self.may_be_of_the_kind_of(device),
            }
        })
    }

    fn may_be_of_the_kind_of(&self, device: &Device) -> bool {
        // Only Intel's kinds are certain: NVIDIA has a few integrated GPUs on the PCI bus.
        self.gpu.vendor != Vendor::INTEL
            || device.reported.has_unified_memory.is_none()
            || self.kinds().contains(&device.kind)
    }
}

/// The addresses of the cards that a device which reports `address` may be. The partitions of one
/// card report other functions than the card's own.
fn cards_at(address: PciAddress) -> Vec<PciAddress> {
    let at = |address: PciAddress| {
        Vec::from_iter(CARDS.iter().map(|card| card.gpu.address).filter(|it| it.matches(address)))
    };
    Some(at(address))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| at(PciAddress { function: 0, ..address }))
}
