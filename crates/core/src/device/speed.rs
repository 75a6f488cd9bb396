//! Estimates a GPU's single-precision speed from its architecture, compute units and clock. Running
//! a kernel would be more exact, but would take far longer than a whole launch.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::facts::{Device, Platform};
use super::names::{Family, Tier, Vendor};
use super::quirks;

/// Drivers give 0 and 1 for clocks that they do not know, and no GPU comes near the upper ends.
const REAL_MEGAHERTZ: RangeInclusive<u32> = 100..=5000;
const REAL_LANES_IN_ALL: RangeInclusive<u64> = 1..=1 << 16;
/// A lane does a multiplication and an addition in each cycle.
const OPERATIONS_A_CYCLE: u64 = 2;

/// AMD's data-centre chips from the MI200 on pack two operations into each of their 64 lanes. Mesa
/// calls gfx90a by the last two names.
const PACKING_CHIPS: [&str; 5] = ["gfx90a", "gfx94", "gfx95", "aldebaran", "mi200"];

/// What a driver says of a GPU's design.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Architecture {
    pub megahertz: Option<u32>,
    /// NVIDIA's compute capability: its major and minor number.
    pub capability: Option<(u32, u32)>,
    /// Intel's smallest sub-group, which is as wide as a compute unit.
    pub sub_group: Option<usize>,
}

/// The lanes in each compute unit that the driver counts.
fn lanes(device: &Device, platform: &Platform) -> Option<u64> {
    let Architecture { capability, sub_group, .. } = device.reported.architecture;
    Some(match (device.vendor?, capability) {
        (Vendor::NVIDIA, Some((..3, _))) => 32,
        (Vendor::NVIDIA, Some((3, _))) => 192,
        (Vendor::NVIDIA, Some((6 | 8, 0) | (7, _))) => 64,
        (Vendor::NVIDIA, Some(_)) => 128,
        // From gfx10 on, AMD's own driver counts pairs of units.
        (Vendor::AMD, _) if platform.tier() == Tier::Vendor && is_gfx10_or_later(device) => 128,
        (Vendor::AMD, _) if device.reported.name.mentions_any(&PACKING_CHIPS) => 128,
        (Vendor::AMD, _) => 64,
        (Vendor::INTEL, _) if sub_group.map_or_else(|| is_named_as_wide(device), |it| it >= 16) => {
            16
        }
        (Vendor::INTEL, _) => 8,
        _ => return None,
    })
}

/// The name is "gfx", the generation, and two more characters.
fn is_gfx10_or_later(device: &Device) -> bool {
    let chip = device.reported.name.as_str().split([':', ' ']).next().unwrap_or_default();
    chip.strip_prefix("gfx").is_some_and(|number| number.len() >= 4)
}

/// Ponte Vecchio, and Xe2 or later: Arc's B series, and Lunar Lake's models, which end in V.
fn is_named_as_wide(device: &Device) -> bool {
    let is_number = |text: &str| text.len() >= 2 && text.bytes().all(|it| it.is_ascii_digit());
    let mut words = device.reported.name.as_str().split(' ');
    quirks::is_ponte_vecchio(device)
        || words
            .any(|word| word.strip_prefix('B').or(word.strip_suffix('V')).is_some_and(is_number))
}

/// Stand-ins and zink make their figures up, and Mesa's Intel driver gives every GPU 400 MHz.
fn is_made_up(device: &Device, platform: &Platform) -> bool {
    let is_iris =
        device.vendor == Some(Vendor::INTEL) && device.reported.architecture.megahertz == Some(400);
    platform.tier() == Tier::StandIn
        || (platform.family == Family::Rusticl
            && (is_iris || device.reported.name.mentions_any(&["zink"])))
}

fn gflops(device: &Device, platform: &Platform) -> Option<u32> {
    let lanes = lanes(device, platform)? * u64::from(device.reported.units?);
    let megahertz = device.reported.architecture.megahertz?;
    let is_real = REAL_LANES_IN_ALL.contains(&lanes) && REAL_MEGAHERTZ.contains(&megahertz);
    (is_real && device.kind.is_gpu() && !is_made_up(device, platform))
        .then(|| (lanes * u64::from(megahertz) * OPERATIONS_A_CYCLE / 1000) as u32)
}

/// Cards of one model share the highest estimate among them, and so stay in address order.
pub(super) fn estimate(devices: &mut [Device], platform: &Platform) {
    let model = |device: &Device| (device.title(), device.reported.units);
    let mut highest = BTreeMap::new();
    for device in devices.iter() {
        let known: &mut Option<u32> = highest.entry(model(device)).or_default();
        *known = gflops(device, platform).max(*known);
    }
    for device in devices {
        device.gflops = highest[&model(device)];
    }
}
