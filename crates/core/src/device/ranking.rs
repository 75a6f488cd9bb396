//! The order of a query's matches, as a table of criteria. Each criterion also says why it ranks a
//! device lower, so that `which` explains exactly the rule that decided.

use std::cmp::Ordering;

use super::{Device, Fact, Kind, Tier, compare_naturally};

/// What decides among GPUs of one type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Preference {
    #[default]
    Speed,
    Memory,
}

struct Criterion {
    /// The explanation for the device that this criterion ranks lower.
    reason: &'static str,
    needs: Fact,
    compare: fn(&Device, &Device) -> Ordering,
}

static TYPE: Criterion = Criterion {
    reason: "a lesser type",
    needs: Fact::TYPE.union(Fact::PLATFORM),
    compare: |a, b| class(a).cmp(&class(b)),
};

/// The criteria that `prefer=memory` leaves out. The first matters only among stand-ins, where
/// discrete and integrated GPUs share a class and have no estimate.
static SPEED: [Criterion; 2] = [
    Criterion {
        reason: "it is integrated",
        needs: Fact::TYPE,
        compare: |a, b| (a.kind == Kind::IntegratedGpu).cmp(&(b.kind == Kind::IntegratedGpu)),
    },
    Criterion {
        reason: "a lower estimated speed",
        needs: Fact::SPEED.union(Fact::UNITS).union(Fact::VENDOR).union(Fact::NAME),
        compare: |a, b| b.gflops.cmp(&a.gflops),
    },
];

/// Most important first. Unit counts come last, as they are comparable only within one driver.
static THE_REST: [Criterion; 6] = [
    Criterion {
        reason: "less memory",
        needs: Fact::MEMORY,
        compare: |a, b| b.gibibytes().cmp(&a.gibibytes()),
    },
    Criterion {
        reason: "a later or unknown PCI address",
        needs: Fact::PCI,
        compare: |a, b| address(a).cmp(&address(b)),
    },
    Criterion {
        reason: "an older OpenCL version",
        needs: Fact::VERSION,
        compare: |a, b| b.opencl.cmp(&a.opencl),
    },
    Criterion {
        reason: "its platform's name sorts later",
        needs: Fact::PLATFORM,
        compare: |a, b| a.platform.name.as_str().cmp(b.platform.name.as_str()),
    },
    Criterion {
        reason: "an older version of the platform",
        needs: Fact::PLATFORM,
        compare: |a, b| compare_naturally(&b.platform.version, &a.platform.version),
    },
    Criterion {
        reason: "fewer compute units",
        needs: Fact::UNITS,
        compare: |a, b| b.reported.units.cmp(&a.reported.units),
    },
];

fn class(device: &Device) -> u8 {
    match device.kind {
        kind if kind.is_gpu() && device.platform.tier() == Tier::StandIn => 2,
        Kind::DiscreteGpu => 0,
        Kind::IntegratedGpu => 1,
        Kind::Accelerator => 3,
        Kind::Cpu => 4,
        Kind::Custom => 5,
        Kind::Unknown => 6,
        Kind::Emulator => 7,
    }
}

fn address(device: &Device) -> impl Ord {
    (
        device.reported.pci.is_none(),
        device.reported.pci.map(|pci| (pci.domain.unwrap_or(0), pci.slot())),
    )
}

impl Preference {
    fn criteria(self) -> impl Iterator<Item = &'static Criterion> {
        let speed = if self == Self::Speed { &SPEED[..] } else { &[] };
        [&TYPE].into_iter().chain(speed).chain(&THE_REST)
    }

    fn first_difference(self, a: &Device, b: &Device) -> Option<&'static Criterion> {
        self.criteria().find(|criterion| (criterion.compare)(a, b).is_ne())
    }

    /// The indexes of `devices`, best first.
    pub(crate) fn rank(self, devices: &[Device]) -> Vec<usize> {
        let mut indexes: Vec<_> = (0..devices.len()).collect();
        indexes.sort_by(|&a, &b| {
            let (a, b) = (&devices[a], &devices[b]);
            self.first_difference(a, b).map_or(Ordering::Equal, |it| (it.compare)(a, b))
        });
        indexes
    }

    /// Compares a device whose driver failed to give some facts with another. `Less` means that
    /// `failed` is the better. `None` means that the order depends on a fact that it lacks.
    pub(crate) fn compare_failed(self, failed: &Device, other: &Device) -> Option<Ordering> {
        for criterion in self.criteria() {
            if failed.unread.intersects(criterion.needs) {
                return None;
            }
            match (criterion.compare)(failed, other) {
                Ordering::Equal => {}
                order => return Some(order),
            }
        }
        Some(Ordering::Equal)
    }

    pub(crate) fn why_lower(self, better: &Device, worse: &Device) -> String {
        let Some(criterion) = self.first_difference(better, worse) else {
            return "alike, but listed later".into();
        };
        match (better.tflops().filter(|_| criterion.needs.contains(Fact::SPEED)), worse.tflops()) {
            (Some(high), Some(low)) => {
                format!("{} ({low} against {high} TFLOPS)", criterion.reason)
            }
            (Some(high), None) => format!("its speed has no estimate (against {high} TFLOPS)"),
            (None, _) => criterion.reason.into(),
        }
    }
}

/// Whether only the order in which they are listed tells them apart.
pub fn ties(a: &Device, b: &Device) -> bool {
    Preference::default().first_difference(a, b).is_none()
}

#[cfg(test)]
mod tests {
    use super::Preference;
    use crate::device::samples::{at, device, gpu, listing, machine};
    use crate::device::{Device, Kind};

    #[test]
    fn type_comes_before_memory_and_memory_before_the_address() {
        let big_igpu = Device { kind: Kind::IntegratedGpu, ..gpu("", 64) };
        let devices = [device("", Kind::Cpu), big_igpu, at(2, gpu("", 8)), at(1, gpu("", 8))];
        let inventory = machine([listing("One", devices), listing("Two", [at(3, gpu("", 9))])]);
        assert_eq!(inventory.best_first(Preference::Speed), [4, 3, 2, 1, 0]);
    }

    #[test]
    fn a_newer_platform_comes_before_more_units() {
        let cpu = |units| device("", Kind::Cpu).reporting(|it| it.units = Some(units));
        let mut platforms = [listing("PoCL", [cpu(64)]), listing("PoCL", [cpu(1), cpu(16)])];
        platforms[0].platform.version = "OpenCL 3.0 PoCL 3.9".into();
        platforms[1].platform.version = "OpenCL 3.0 PoCL 3.10".into();
        assert_eq!(machine(platforms).best_first(Preference::Speed), [2, 1, 0]);
    }
}
