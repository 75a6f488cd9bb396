//! The order of a query's matches. Clocks and unit counts are not comparable between drivers.

use std::cmp::Ordering;

use crate::device::{Device, Kind, Origin};

type Compare = fn(&Device, &Device) -> Ordering;

/// Most important first, each with what it says of the device that it ranks lower.
const CRITERIA: [(&str, Compare); 6] = [
    ("a lesser type", |a, b| class(a).cmp(&class(b))),
    ("less memory", |a, b| gibibytes(b).cmp(&gibibytes(a))),
    ("a later or unknown PCI address", |a, b| {
        (a.pci.is_none(), a.pci).cmp(&(b.pci.is_none(), b.pci))
    }),
    ("an older OpenCL version", |a, b| b.opencl.cmp(&a.opencl)),
    ("its platform's name sorts later", |a, b| {
        a.platform.name.as_str().cmp(b.platform.name.as_str())
    }),
    ("its platform's version sorts later", |a, b| a.platform.version.cmp(&b.platform.version)),
];

fn class(device: &Device) -> u8 {
    match device.kind {
        kind if kind.is_gpu() && device.platform.origin == Origin::StandIn => 2,
        Kind::DiscreteGpu => 0,
        Kind::IntegratedGpu => 1,
        Kind::Accelerator => 3,
        Kind::Cpu => 4,
        Kind::Custom => 5,
        Kind::Unknown => 6,
        Kind::Emulator => 7,
    }
}

/// Rounded, because like cards report slightly different sizes.
fn gibibytes(device: &Device) -> Option<u64> {
    Some(device.memory?.saturating_add(1 << 29) >> 30)
}

fn first_difference(a: &Device, b: &Device) -> Option<(&'static str, Ordering)> {
    CRITERIA
        .iter()
        .map(|&(reason, compare)| (reason, compare(a, b)))
        .find(|(_, order)| order.is_ne())
}

/// `Less` means that `a` is the better.
pub(super) fn compare(a: &Device, b: &Device) -> Ordering {
    first_difference(a, b).map_or(Ordering::Equal, |(_, order)| order)
}

/// Whether only the order in which they are listed tells them apart.
pub fn ties(a: &Device, b: &Device) -> bool {
    first_difference(a, b).is_none()
}

pub(super) fn why_lower(better: &Device, worse: &Device) -> &'static str {
    first_difference(better, worse).map_or("alike, but listed later", |(reason, _)| reason)
}

/// A stable sort, compiled once: each copy of the standard one adds 5 KB to the library.
#[inline(never)]
pub(super) fn sort(places: &mut [usize], compare: &dyn Fn(usize, usize) -> Ordering) {
    places.sort_by(|&a, &b| compare(a, b));
}
