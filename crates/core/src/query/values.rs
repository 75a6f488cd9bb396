//! Reads the values that query keys take. An error says what would be right.

use std::cmp::Ordering;

use super::error::unknown;
use crate::device::{DeviceKey, Pattern, PciAddress, Uuid, Version};

/// Digits only: `str::parse` would also take a sign.
pub fn whole_number<N: TryFrom<u128>>(text: &str) -> Option<N> {
    digits(text, 10)
}

fn digits<N: TryFrom<u128>>(text: &str, radix: u32) -> Option<N> {
    if text.starts_with('+') {
        return None;
    }
    u128::from_str_radix(text, radix).ok()?.try_into().ok()
}

pub fn count(value: &str) -> Result<u64, String> {
    whole_number(value).ok_or_else(|| "expected a whole number, such as 8".into())
}

pub fn word<T: Copy>(what: &str, value: &str, words: &[(&str, T)]) -> Result<T, String> {
    match words.iter().find(|(word, _)| word.eq_ignore_ascii_case(value)) {
        Some(&(_, meaning)) => Ok(meaning),
        None => Err(unknown(what, value, words.iter().map(|&(word, _)| word))),
    }
}

/// The patterns for `value`: itself, and the other spellings that `aliases` gives it.
pub fn patterns(
    value: &str,
    pattern: fn(&str) -> Option<Pattern>,
    aliases: impl Iterator<Item = (&'static str, &'static str)>,
) -> Result<Vec<Pattern>, String> {
    let typed = pattern(value).ok_or("this value leaves no text to look for")?;
    let mut patterns: Vec<_> = aliases
        .filter(|(short, _)| pattern(short).as_ref() == Some(&typed))
        .filter_map(|(_, spelling)| pattern(spelling))
        .collect();
    patterns.push(typed);
    Ok(patterns)
}

pub fn version(value: &str) -> Result<Version, String> {
    let (major, minor) = value.split_once('.').unwrap_or((value, "0"));
    whole_number(major)
        .zip(whole_number(minor))
        .map(|(major, minor)| Version::new(major, minor))
        .ok_or_else(|| "expected an OpenCL version, such as 1.2 or 3".into())
}

/// A size in bytes, kept exact: in floating point, 1.1 GB is not 1,100,000,000.
pub struct Size {
    bytes: u128,
    and_a_fraction: bool,
}

impl Size {
    const UNITS: [(&str, u128); 6] = [
        ("GB", 1_000_000_000),
        ("MB", 1_000_000),
        ("GiB", 1 << 30),
        ("MiB", 1 << 20),
        ("G", 1_000_000_000),
        ("M", 1_000_000),
    ];

    pub fn read(value: &str) -> Result<Self, String> {
        let number = value.trim_end_matches(char::is_alphabetic);
        let unit = &value[number.len()..];
        let number = number.trim_end();
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let mantissa = whole_number::<u64>(&format!("{whole}{fraction}"));
        let scale = 10u128.checked_pow(fraction.len() as u32);
        let (mantissa, scale) =
            mantissa.zip(scale).ok_or("expected a size, such as 8GB or 1.5GiB")?;
        if unit.is_empty() {
            return Err(format!("a size needs a unit: {number}GB, or MB, GiB or MiB"));
        }
        let scaled = u128::from(mantissa) * word("unit", unit, &Self::UNITS)?;
        Ok(Self { bytes: scaled / scale, and_a_fraction: scaled % scale != 0 })
    }

    /// How `bytes` compares with this size.
    pub fn compare(&self, bytes: u64) -> Ordering {
        (u128::from(bytes), false).cmp(&(self.bytes, self.and_a_fraction))
    }
}

pub struct UuidPrefix {
    value: u128,
    unused_bits: u32,
}

impl UuidPrefix {
    pub fn read(value: &str) -> Result<Self, String> {
        let value = value.to_ascii_lowercase();
        let unprefixed = ["gpu-", "mig-"].iter().find_map(|prefix| value.strip_prefix(prefix));
        let hex = unprefixed.unwrap_or(&value).replace('-', "");
        match digits(&hex, 16) {
            Some(value) if hex.len() <= 32 => {
                Ok(Self { value, unused_bits: 128 - 4 * hex.len() as u32 })
            }
            _ => Err("expected the start of a UUID in hexadecimal, such as GPU-1c0ffee0".into()),
        }
    }

    pub fn starts(&self, uuid: Uuid) -> bool {
        uuid.0 >> self.unused_bits == self.value
    }
}

pub fn pci(value: &str) -> Result<PciAddress, String> {
    PciAddress::parse(value)
        .ok_or_else(|| "expected a PCI address, such as 01:00.0 or 0000:01:00.0".into())
}

pub fn position(value: &str) -> Result<(usize, usize), String> {
    value
        .split_once(':')
        .and_then(|(platform, device)| {
            whole_number(platform.trim()).zip(whole_number(device.trim()))
        })
        .ok_or_else(|| "expected a platform's number and a device's, such as 1:0".into())
}

/// What `Device::identify` writes after `id=`.
pub fn device_key(value: &str) -> Result<DeviceKey, String> {
    value.rsplit('@').next().and_then(DeviceKey::parse).ok_or_else(|| {
        "expected a whole id, as `opencl-target list --json` gives it; for a number use index="
            .into()
    })
}
