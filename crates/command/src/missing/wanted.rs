//! Whether a target could have taken a card, going by the little that the kernel says of it.

use std::sync::Arc;

use opencl_target_core::device::{Device, Fact, Kind, PciAddress, Platform, Text, fits_shape};
use opencl_target_core::query::{Selection, Target};

use super::cards::Card;
use super::makers::{MAKERS, Maker};

/// Whether the target could take any GPU at all. This reads nothing of the machine.
pub fn may_want_a_gpu(target: &Target) -> bool {
    let kinds = [Kind::DiscreteGpu, Kind::IntegratedGpu];
    let wants =
        |maker| (0..target.alternatives()).any(|it| may_match(target, it, maker, &kinds, None));
    MAKERS.iter().any(wants)
}

pub fn could_take(target: &Target, card: &Card) -> bool {
    let address = Some(card.gpu.address);
    (0..target.alternatives()).any(|it| may_match(target, it, card.maker, card.kinds(), address))
}

/// Whether the target would have preferred `card` to the device that it `got`.
pub fn would_prefer(
    target: &Target,
    selection: &Selection<usize>,
    got: &Device,
    card: &Card,
) -> bool {
    let mut kinds = card.kinds().to_vec();
    kinds.retain(|&kind| kind == Kind::DiscreteGpu || got.kind != Kind::IntegratedGpu);
    let may_match = |it| may_match(target, it, card.maker, &kinds, Some(card.gpu.address));

    // We do not know the card's name. But `name=Xeon` that found a CPU has got what it meant,
    // while `name=Radeon` that found an APU may have meant the card.
    let asks_for = |keys: &[&str]| target.asks_by(selection.alternative, keys);
    let is_akin = got.kind.is_gpu() && got.vendor == Some(card.gpu.vendor);
    let got_what_it_meant = asks_for(&["id", "uuid", "position"])
        || (asks_for(&["name", "version", "driver"]) && !is_akin);
    (0..selection.alternative).any(may_match)
        || (!got_what_it_meant && may_match(selection.alternative))
}

/// Whether one alternative might match a GPU of this maker, as any of its drivers would offer it.
fn may_match(
    target: &Target,
    alternative: usize,
    maker: &Maker,
    kinds: &[Kind],
    address: Option<PciAddress>,
) -> bool {
    let text = target.plain_text();
    if text.is_some_and(|text| !maker.version_shapes.iter().any(|shape| fits_shape(text, shape))) {
        return false;
    }
    let platforms = [maker.platform].into_iter().chain(maker.mesa_driver.map(|_| "rusticl"));
    let devices = platforms.map(|name| {
        let name = Text::new(name.as_bytes());
        let mut device = Device::unseen(Arc::new(Platform { name, ..Platform::default() }));
        device.reported.vendor_name = Text::new(maker.vendor.full_name().as_bytes());
        device.reported.pci = address;
        device.unread.remove(Fact::TYPE | Fact::VENDOR);
        device.unread.set(Fact::PCI, address.is_none());
        device
    });
    let mut devices =
        devices.flat_map(|it| kinds.iter().map(move |&kind| Device { kind, ..it.clone() }));
    devices.any(|device| target.may_match(alternative, &device))
}
