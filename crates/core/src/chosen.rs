//! The value of `OPENCL_TARGET_CHOSEN`, with which `run` and `env` tell the proxy driver what they
//! chose.
//!
//! It is `TYPE+JOBS+LIBRARY@KEY/NAMES,KEY/NAMES+LIBRARY@...`, and holds only characters that every
//! shell can carry. Only the command and the proxy of one release need to agree on it.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use cl_sys::cl_device_type;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::device::{ClaimName, Device, DeviceKey};
use crate::os::os_string;
use crate::printable::joined;

pub const CHOSEN_VARIABLE: &str = "OPENCL_TARGET_CHOSEN";
/// The variables that tell a loader which drivers to load.
pub const VENDORS_VARIABLE: &str = "OCL_ICD_VENDORS";
pub const FILENAMES_VARIABLE: &str = "OCL_ICD_FILENAMES";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Whether `path` is that of a proxy driver, of any release.
pub fn is_proxy(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.trim_start_matches("lib").starts_with("opencl_target_proxy")
}

/// A choice of devices. An `env` that fails sets one with no device, so that programs see none.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Chosen {
    /// The type that `--as` gives the devices.
    pub presented_type: Option<cl_device_type>,
    /// The jobs around the program that have claimed these devices, outermost first.
    pub jobs: Vec<JobId>,
    /// Best first.
    pub devices: Vec<ChosenDevice>,
}

/// A number that no other job on the machine has.
pub type JobId = u64;

#[derive(Debug, PartialEq, Eq)]
pub struct ChosenDevice {
    pub library: OsString,
    pub key: DeviceKey,
    /// The names that claim its card. The proxy cannot work them out, because some come from other
    /// drivers of that card, which the program does not load.
    pub claim_names: Vec<ClaimName>,
}

impl Chosen {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut parts = str::from_utf8(text).ok()?.split('+');
        let presented_type = Some(parts.next()?.parse().ok()?).filter(|&bits| bits != 0);
        let mut chosen =
            Self { presented_type, jobs: numbers(parts.next()?)?, devices: Vec::new() };
        for part in parts {
            let (library, devices) = part.split_once('@')?;
            let library =
                os_string(&Vec::from_iter(percent_decode_str(&library.replace('~', "%"))));
            for device in devices.split(',') {
                let (key, names) = device.split_once('/')?;
                let (key, claim_names) = (DeviceKey::parse(key)?, claim_names(names)?);
                chosen.devices.push(ChosenDevice { library: library.clone(), key, claim_names });
            }
        }
        Some(chosen)
    }

    /// Each library, once.
    pub fn libraries(&self) -> Vec<&OsString> {
        let mut libraries = Vec::new();
        for ChosenDevice { library, .. } in &self.devices {
            if !libraries.contains(&library) {
                libraries.push(library);
            }
        }
        libraries
    }

    /// The indexes of the chosen devices among `devices`, or else why they cannot all be had.
    pub fn find(&self, devices: &[Device]) -> Result<Vec<usize>, &'static str> {
        if self.devices.is_empty() {
            return Err(
                "this shell's last `opencl-target env` failed; choose again, or open a new shell",
            );
        }
        let each = self.devices.iter().map(|chosen| devices.iter().position(|it| chosen.is(it)));
        each.collect::<Option<_>>().ok_or(
            "a device that opencl-target chose is no longer there, or cannot be told from its \
             twin; choose again",
        )
    }
}

impl ChosenDevice {
    pub fn is(&self, device: &Device) -> bool {
        device.has_key(self.key)
            && !device.has_failed()
            && device.platform.driver.as_ref().is_some_and(|driver| driver.library == self.library)
    }
}

fn numbers(text: &str) -> Option<Vec<u64>> {
    text.split_terminator('.').map(|number| u64::from_str_radix(number, 16).ok()).collect()
}

/// A share is marked with a leading `s`.
fn claim_names(text: &str) -> Option<Vec<ClaimName>> {
    let name = |word: &str| {
        let slot = u64::from_str_radix(word.trim_start_matches('s'), 16).ok()?;
        Some(if word.starts_with('s') { ClaimName::Share(slot) } else { ClaimName::Whole(slot) })
    };
    text.split_terminator('.').map(name).collect()
}

fn spelled_names(names: &[ClaimName]) -> String {
    let words = names.iter().map(|name| match name {
        ClaimName::Whole(slot) => format!("{slot:x}"),
        ClaimName::Share(slot) => format!("s{slot:x}"),
    });
    joined(words, ".")
}

fn spelled(numbers: &[u64]) -> String {
    joined(numbers.iter().map(|number| format!("{number:x}")), ".")
}

impl fmt::Display for Chosen {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}+{}", self.presented_type.unwrap_or(0), spelled(&self.jobs))?;
        for devices in self.devices.chunk_by(|a, b| a.library == b.library) {
            let library = percent_encode(devices[0].library.as_encoded_bytes(), ESCAPED);
            // cmd cannot carry a percent sign safely.
            let library = library.to_string().replace('%', "~");
            let each =
                devices.iter().map(|it| format!("{}/{}", it.key, spelled_names(&it.claim_names)));
            write!(out, "+{library}@{}", joined(each, ","))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_survives_the_spelling() {
        let library = os_string(b"/a+b@c, %41~41\n\xff.so");
        let claim_names = vec![ClaimName::Whole(7), ClaimName::Share(255)];
        let device = ChosenDevice { library, key: DeviceKey::default(), claim_names };
        let chosen = Chosen { presented_type: Some(4), jobs: vec![1], devices: vec![device] };
        assert_eq!(Chosen::parse(chosen.to_string().as_bytes()), Some(chosen));
    }
}
