//! How a device is named to another process. Positions shift as drivers and cards come and go,
//! so a key is made of what the device is. If that is gone, the key finds nothing.
//!
//! Users store keys as `id=` targets. What goes into them, and their spelling, must never change.

use std::fmt;

use xxhash_rust::xxh64::xxh64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DeviceKey {
    /// A hash of the facts that outlive an update of the driver.
    pub card: u64,
    /// A hash of the others, which count only among several devices with one `card`.
    pub details: u32,
    /// `None` if no other device has this `card`.
    pub twins: Option<Twins>,
}

/// Only their order tells identical devices apart, and only while all of them are there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Twins {
    pub index: usize,
    pub count: usize,
}

impl DeviceKey {
    pub(super) fn new(card: &[&[u8]], details: &[&[u8]]) -> Self {
        let hash = |parts: &[&[u8]]| parts.iter().fold(0, |seed, part| xxh64(part, seed));
        Self { card: hash(card), details: hash(details) as u32, twins: None }
    }

    /// Whether this key, made earlier, names the device that has the key `now`.
    pub fn names(self, now: Self) -> bool {
        let among_twins = |key: Self| key.twins.unwrap_or(Twins { index: 0, count: 1 });
        let was_and_is_alone = self.twins.is_none() && now.twins.is_none();
        self.card == now.card
            && (was_and_is_alone
                || (self.details == now.details && among_twins(self) == among_twins(now)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, '.');
        let mut hex = |digits| parts.next().filter(|part| part.len() == digits);
        let card = u64::from_str_radix(hex(16)?, 16).ok()?;
        let details = u32::from_str_radix(hex(8)?, 16).ok()?;
        let twins = match parts.next() {
            None => None,
            Some(twins) => {
                let (number, count) = twins.split_once("of")?;
                let index = number.parse::<usize>().ok()?.checked_sub(1)?;
                Some(Twins { index, count: count.parse().ok()? })
            }
        };
        Some(Self { card, details, twins })
    }
}

impl fmt::Display for DeviceKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:016x}.{:08x}", self.card, self.details)?;
        match self.twins {
            Some(Twins { index, count }) => write!(out, ".{}of{count}", index + 1),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DeviceKey;

    fn key(tail: &str) -> DeviceKey {
        let text = format!("00000000000000aa.0000000{tail}");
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
            assert_eq!(key(saved).names(key(now)), is_named, "{saved} and {now}");
        }
    }
}
