//! How `run` and `env` tell the proxy driver what they chose. The spelling is private.

use std::ffi::OsString;
use std::fmt;

use cl_sys::cl_device_type;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::device::{Device, DeviceKey};
use crate::os::os_string;
use crate::printable::joined;

pub const CHOSEN_VARIABLE: &str = "OPENCL_TARGET_CHOSEN";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// With no driver, it stands for a failed `env`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Chosen {
    /// The type that `--as` gives the devices.
    pub presented_type: Option<cl_device_type>,
    /// How many `run`s around the program have claimed these devices.
    pub claim_depth: u32,
    /// Best first. A library comes again if another's device lies between two of its own.
    pub drivers: Vec<(OsString, Vec<DeviceKey>)>,
}

impl Chosen {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut parts = str::from_utf8(text).ok()?.split('+');
        let presented_type = Some(parts.next()?.parse().ok()?).filter(|&bits| bits != 0);
        let claim_depth = parts.next()?.parse().ok()?;
        let drivers = parts.map(|part| {
            let (library, keys) = part.split_once('@')?;
            let keys = keys.split(',').map(DeviceKey::parse).collect::<Option<_>>()?;
            Some((os_string(&Vec::from_iter(percent_decode_str(library))), keys))
        });
        Some(Self { presented_type, claim_depth, drivers: drivers.collect::<Option<_>>()? })
    }

    /// Each library, once.
    pub fn libraries(&self) -> Vec<&OsString> {
        let mut libraries = Vec::new();
        for (library, _) in &self.drivers {
            if !libraries.contains(&library) {
                libraries.push(library);
            }
        }
        libraries
    }

    /// The indexes of the chosen devices among `devices`, or else why they cannot all be had.
    pub fn find(&self, devices: &[Device]) -> Result<Vec<usize>, &'static str> {
        if self.drivers.is_empty() {
            return Err("`opencl-target env` failed; run it again, or `env --undo`");
        }
        let mut by_key: Vec<_> = (0..devices.len()).collect();
        by_key.sort_unstable_by_key(|&index| devices[index].key_in_driver);
        let find = |library: &OsString, key: DeviceKey| {
            let is_named = |index: &usize| {
                let device = &devices[*index];
                key.names(device.key_in_driver)
                    && !device.has_failed()
                    && device.platform.driver.as_ref().is_some_and(|its| its.library == *library)
            };
            // Nearly always the key is unchanged, and is found without a pass over every device.
            let start = by_key.partition_point(|&index| devices[index].key_in_driver < key);
            by_key[start..].iter().chain(&by_key[..start]).copied().find(is_named)
        };
        let each = self.drivers.iter().flat_map(|(at, keys)| keys.iter().map(|&key| find(at, key)));
        each.collect::<Option<_>>().ok_or(
            "a device that opencl-target chose is no longer there, or cannot be told from its \
             twin; choose again",
        )
    }
}

impl fmt::Display for Chosen {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}+{}", self.presented_type.unwrap_or(0), self.claim_depth)?;
        self.drivers.iter().try_for_each(|(library, keys)| {
            write!(
                out,
                "+{}@{}",
                percent_encode(library.as_encoded_bytes(), ESCAPED),
                joined(keys, ",")
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_survives_the_spelling() {
        let library = os_string(b"/a+b@c, %41\n\xff.so");
        let chosen = Chosen {
            presented_type: Some(4),
            claim_depth: 1,
            drivers: vec![(library, vec![DeviceKey::default()])],
        };
        assert_eq!(Chosen::parse(chosen.to_string().as_bytes()), Some(chosen));
    }
}
