//! Every key that tests a device. A new key is one more row of [`KEYS`].

use std::cmp::Ordering;

use super::operator::Operator;
use super::values::{self, Size, UuidPrefix};
use crate::device::{Device, Fact, Kind, PLATFORMS, Pattern, Text, VENDORS};

pub const INDEX: &str = "index";
const COUNT: &str = "count";
pub const PREFER: &str = "prefer";
/// The keys that say which matches to take, rather than test a device.
pub const SETTINGS: [&str; 3] = [INDEX, COUNT, PREFER];

/// How a device's property compares with a term's value; `None` if it is unknown or, for a
/// key without an order, different.
pub type Test = Box<dyn Fn(&Device) -> Option<Ordering> + Send + Sync>;

pub struct Key {
    pub name: &'static str,
    pub operators: &'static [Operator],
    pub reach: Reach,
    /// The facts that the test reads.
    pub needs: Fact,
    pub read: fn(&str) -> Result<Test, String>,
    /// What the device has instead, for explanations.
    pub show: fn(&Device) -> Option<String>,
}

/// Which of the devices that queries normally skip a key can reach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Distinct,
    Duplicates,
    Unavailable,
}

const EQUALITY: &[Operator] = Operator::ALL.split_at(2).0;
const INEQUALITY: &[Operator] = Operator::ALL.split_at(2).1;

type Predicate = fn(&Device) -> bool;

const TYPES: [(&str, Predicate); 8] = [
    ("gpu", |device| device.kind.is_gpu()),
    ("dgpu", |device| device.kind == Kind::DiscreteGpu),
    ("igpu", |device| device.kind == Kind::IntegratedGpu),
    ("cpu", |device| device.kind == Kind::Cpu),
    ("accelerator", |device| device.kind == Kind::Accelerator),
    ("custom", |device| device.kind == Kind::Custom),
    ("emulator", |device| device.kind == Kind::Emulator),
    ("any", |_| true),
];

const FEATURES: [(&str, Predicate); 5] = [
    ("fp64", |device| device.has_extension("cl_khr_fp64")),
    ("fp16", |device| device.has_extension("cl_khr_fp16")),
    ("images", |device| device.reported.images),
    ("compiler", |device| device.reported.compiler),
    ("gl", Device::shares_with_gl),
];

/// In the order in which they are tried as suggestions for a plain target.
pub static KEYS: [Key; 14] = [
    Key {
        name: "type",
        operators: EQUALITY,
        reach: Reach::Distinct,
        needs: Fact::TYPE,
        read: |value| Ok(holds(values::word("type", value, &TYPES)?)),
        show: |device| Some(device.kind.word().to_owned()),
    },
    Key {
        name: "vendor",
        operators: EQUALITY,
        reach: Reach::Distinct,
        needs: Fact::VENDOR,
        read: |value| {
            let spellings = VENDORS.iter().map(|vendor| vendor.spellings);
            let aliases = spellings.flat_map(|all| all.iter().map(|&spelling| (all[0], spelling)));
            let patterns = values::patterns(value, Pattern::at_word_start, aliases)?;
            Ok(found_in(patterns, |device| {
                [&device.reported.vendor_name, &device.true_vendor_name]
            }))
        },
        show: |device| shown(&device.reported.vendor_name),
    },
    Key {
        name: "name",
        operators: EQUALITY,
        reach: Reach::Distinct,
        needs: Fact::NAME,
        read: |value| {
            Ok(found_in(anywhere(value)?, |device| {
                [&device.reported.name, &device.reported.board_name]
            }))
        },
        show: |_| None,
    },
    Key {
        name: "platform",
        operators: EQUALITY,
        reach: Reach::Duplicates,
        needs: Fact::PLATFORM,
        read: |value| {
            let aliases = PLATFORMS.iter().map(|platform| (platform.short_name, platform.name));
            let patterns = values::patterns(value, Pattern::anywhere, aliases)?;
            Ok(found_in(patterns, |device| [&device.platform.name]))
        },
        show: |device| shown(&device.platform.name),
    },
    Key {
        name: "version",
        operators: EQUALITY,
        reach: Reach::Duplicates,
        needs: Fact::VERSION,
        read: |value| Ok(found_in(anywhere(value)?, |device| [&device.reported.version])),
        show: |device| shown(&device.reported.version),
    },
    Key {
        name: "driver",
        operators: EQUALITY,
        reach: Reach::Duplicates,
        needs: Fact::DRIVER,
        read: |value| Ok(found_in(anywhere(value)?, |device| [&device.reported.driver_version])),
        show: |device| shown(&device.reported.driver_version),
    },
    Key {
        name: "opencl",
        operators: &Operator::ALL,
        reach: Reach::Distinct,
        needs: Fact::VERSION,
        read: |value| Ok(compared(values::version(value)?, |device| device.opencl)),
        show: |device| known(device.opencl),
    },
    Key {
        name: "memory",
        operators: INEQUALITY,
        reach: Reach::Distinct,
        needs: Fact::MEMORY,
        read: |value| {
            let size = Size::read(value)?;
            Ok(Box::new(move |device| Some(size.compare(device.reported.memory?))))
        },
        show: |device| known(device.memory_size()),
    },
    Key {
        name: "units",
        operators: &Operator::ALL,
        reach: Reach::Distinct,
        needs: Fact::UNITS,
        read: |value| {
            Ok(compared(values::count(value)?, |device| device.reported.units.map(u64::from)))
        },
        show: |device| known(device.reported.units),
    },
    Key {
        name: "has",
        operators: EQUALITY,
        reach: Reach::Distinct,
        needs: Fact::FEATURES,
        read: |value| {
            let name = value.to_ascii_lowercase();
            if !name.starts_with("cl_") {
                let feature = values::word("feature", value, &FEATURES)
                    .map_err(|problem| problem + " (an extension's name starts with cl_)")?;
                return Ok(holds(feature));
            }
            if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                return Err("expected one whole extension name, such as cl_khr_fp64".into());
            }
            Ok(holds(move |device| device.has_extension(&name)))
        },
        show: |_| None,
    },
    Key {
        name: "uuid",
        operators: EQUALITY,
        reach: Reach::Distinct,
        needs: Fact::UUID,
        read: |value| {
            let prefix = UuidPrefix::read(value)?;
            Ok(holds(move |device| device.reported.uuid.is_some_and(|uuid| prefix.starts(uuid))))
        },
        show: |device| known(device.reported.uuid),
    },
    Key {
        name: "pci",
        operators: EQUALITY,
        reach: Reach::Distinct,
        needs: Fact::PCI,
        read: |value| {
            let address = values::pci(value)?;
            Ok(holds(move |device| device.reported.pci.is_some_and(|pci| pci.matches(address))))
        },
        show: |device| known(device.reported.pci),
    },
    Key {
        name: "position",
        operators: EQUALITY,
        reach: Reach::Unavailable,
        needs: Fact::POSITION,
        read: |value| {
            let (platform, number) = values::position(value)?;
            Ok(holds(move |device| {
                let on = &device.platform;
                device.number == number && (on.number == platform || on.repeats.contains(&platform))
            }))
        },
        show: |_| None,
    },
    Key {
        name: "id",
        operators: EQUALITY,
        reach: Reach::Unavailable,
        needs: Fact::all().difference(Fact::POSITION),
        read: |value| {
            let key = values::device_key(value)?;
            Ok(holds(move |device| device.has_key(key)))
        },
        show: |_| None,
    },
];

fn holds(predicate: impl Fn(&Device) -> bool + Send + Sync + 'static) -> Test {
    Box::new(move |device| predicate(device).then_some(Ordering::Equal))
}

fn compared<T: Ord + Send + Sync + 'static>(value: T, property: fn(&Device) -> Option<T>) -> Test {
    Box::new(move |device| Some(property(device)?.cmp(&value)))
}

fn anywhere(value: &str) -> Result<Vec<Pattern>, String> {
    values::patterns(value, Pattern::anywhere, std::iter::empty())
}

fn found_in<const N: usize>(patterns: Vec<Pattern>, texts: fn(&Device) -> [&Text; N]) -> Test {
    holds(move |device| {
        let found = |text: &&Text| patterns.iter().any(|pattern| text.contains(pattern));
        texts(device).iter().any(found)
    })
}

fn known(property: Option<impl ToString>) -> Option<String> {
    Some(property.map_or_else(|| "unknown".to_owned(), |value| value.to_string()))
}

fn shown(text: &Text) -> Option<String> {
    known(text.known())
}
