//! A key names a device to another process, and an `id=` target is a key with a label before it.
//!
//! Users store ids, so the spelling and the meaning of each format must never change.

use std::fmt;

use xxhash_rust::xxh64::xxh64;

/// The name of an extension function that our filters offer. It takes a device, and gives that
/// device's keys with spaces between them. The library needs it behind a filter, where it cannot
/// see a device's hidden twins and so cannot work out the keys itself. A loader passes a name on to
/// a driver only if the platform's suffix follows it.
pub const KEYS_FUNCTION: &str = "clGetDeviceKeysOpenclTarget";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DeviceKey {
    pub format: Format,
    /// A hash of the card and the kind of driver.
    pub card: u64,
    /// A hash of further facts, such as the driver's release. It matters only when several devices
    /// have the same `card`.
    pub details: u32,
    /// `None` if no other device has this `card`.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Format {
    /// Release 0.2.0 wrote these. They are read, and no longer written.
    First,
    #[default]
    Second,
}

/// A device's place among its twins, which are devices that only their order tells apart. The order
/// means something only while all of them are there, so their number is kept too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Place {
    pub index: usize,
    /// `None` if a visibility variable gave the index, and may hide other twins.
    pub count: Option<usize>,
}

pub(super) fn hash(parts: &[&[u8]]) -> u64 {
    parts.iter().fold(0, |seed, part| xxh64(part, seed))
}

impl DeviceKey {
    /// Whether this key, made earlier, names the device that has the key `now`.
    pub fn names(self, now: Self) -> bool {
        if (self.format, self.card) != (now.format, now.card) {
            return false;
        }
        match (self.format, self.place, now.place) {
            (_, None, None) => true,
            (Format::First, saved, place) => {
                let alone = Place { index: 0, count: Some(1) };
                self.details == now.details && saved.unwrap_or(alone) == place.unwrap_or(alone)
            }
            (Format::Second, Some(saved), Some(place)) => {
                saved.index == place.index
                    && saved.count.zip(place.count).is_none_or(|(a, b)| a == b)
            }
            (Format::Second, ..) => false,
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (format, text) =
            text.strip_prefix("v2.").map_or((Format::First, text), |rest| (Format::Second, rest));
        let mut parts = text.splitn(3, '.');
        let mut hex = |digits| parts.next().filter(|part| part.len() == digits);
        let card = u64::from_str_radix(hex(16)?, 16).ok()?;
        let details = u32::from_str_radix(hex(8)?, 16).ok()?;
        let place = match parts.next() {
            None => None,
            Some(place) => {
                let (number, count) = place.split_once("of")?;
                let count = if count == "any" { None } else { Some(count.parse().ok()?) };
                Some(Place { index: number.parse::<usize>().ok()?.checked_sub(1)?, count })
            }
        };
        Some(Self { format, card, details, place })
    }
}

impl fmt::Display for DeviceKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let prefix = if self.format == Format::Second { "v2." } else { "" };
        write!(out, "{prefix}{:016x}.{:08x}", self.card, self.details)?;
        self.place.map_or(Ok(()), |Place { index, count }| {
            let count = count.map_or("any".into(), |count| count.to_string());
            write!(out, ".{}of{count}", index.saturating_add(1))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::DeviceKey;

    fn key(prefix: &str, tail: &str) -> DeviceKey {
        let text = format!("{prefix}00000000000000aa.0000000{tail}");
        let key = DeviceKey::parse(&text).unwrap();
        assert_eq!(key.to_string(), text);
        key
    }

    #[test]
    fn details_and_order_count_only_among_devices_that_are_otherwise_alike() {
        for (saved, now, is_named) in [
            ("1", "2", true),
            ("1", "1.1of1", true),
            ("1", "2.1of1", false),
            ("1", "1.1of2", false),
            ("1.1of1", "1", true),
            ("1.1of1", "2", false),
            ("1.2of2", "1.2of2", true),
            ("1.1of2", "1", false),
            ("1.2of3", "1.2of2", false),
        ] {
            assert_eq!(key("", saved).names(key("", now)), is_named, "{saved} and {now}");
        }
    }

    #[test]
    fn a_twin_is_named_only_by_its_place() {
        for (saved, now, is_named) in [
            ("1", "2", true),
            ("1.2of2", "2.2of2", true),
            ("1.2of4", "1.2ofany", true),
            ("1.2ofany", "1.2of4", true),
            ("1.1of4", "1.2ofany", false),
            ("1.2of3", "1.2of2", false),
            ("1.1of2", "1", false),
            ("1", "1.1of2", false),
        ] {
            assert_eq!(key("v2.", saved).names(key("v2.", now)), is_named, "{saved} and {now}");
        }
        assert!(!key("", "1").names(key("v2.", "1")));
    }
}
