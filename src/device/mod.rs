//! Facts about platforms and devices, as plain data. What a driver does not answer is `None`,
//! or empty text.

mod address;
mod kind;
mod read;
mod text;
mod version;

use std::sync::Arc;

pub use address::{PciAddress, Uuid};
pub use kind::{Kind, Origin};
pub use read::usable_version;
pub use text::{Pattern, Text};
pub use version::Version;

use crate::opencl::Code;
use crate::printable::{brief, printable};

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Platform {
    /// Its place in the loader's list.
    pub number: usize,
    /// Its further places: a duplicated `.icd` file lists a platform again.
    pub repeats: Vec<usize>,
    pub name: Text,
    pub version: String,
    pub opencl: Option<Version>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Device {
    pub platform: Arc<Platform>,
    /// Its place in the driver's list.
    pub number: usize,
    /// A custom device that `CL_DEVICE_TYPE_ALL` leaves out, so no plain target finds it.
    pub unlisted: bool,
    pub name: Text,
    pub board_name: Text,
    pub vendor: Text,
    pub vendor_id: Option<u32>,
    pub version: Text,
    /// What a plain target is looked for in.
    pub version_bytes: Result<Vec<u8>, Code>,
    pub driver_version: Text,
    /// The lower of the platform's and the device's OpenCL version.
    pub opencl: Option<Version>,
    pub kind: Kind,
    pub available: bool,
    pub memory: Option<u64>,
    pub units: Option<u32>,
    pub images: bool,
    pub compiler: bool,
    /// In lower case, separated by spaces.
    pub extensions: String,
    pub uuid: Option<Uuid>,
    pub pci: Option<PciAddress>,
}

impl Device {
    /// `P:D`, as `clinfo -l` numbers platforms and devices.
    pub fn position(&self) -> String {
        format!("{}:{}", self.platform.number, self.number)
    }

    pub fn has_extension(&self, lower_case_name: &str) -> bool {
        read::lists(&self.extensions, lower_case_name)
    }

    pub fn shares_with_gl(&self) -> bool {
        self.has_khronos_gl_sharing() || self.has_extension("cl_apple_gl_sharing")
    }

    pub fn has_khronos_gl_sharing(&self) -> bool {
        self.has_extension("cl_khr_gl_sharing")
    }

    /// The name that people know: AMD's drivers give only a chip's code as the device name.
    pub fn title(&self) -> String {
        match (self.name.as_str(), self.board_name.as_str()) {
            ("", "") => "unnamed device".to_owned(),
            (name, "") | ("", name) => name.to_owned(),
            (name, board) if name == board => name.to_owned(),
            (name, board) => format!("{board} ({name})"),
        }
    }

    /// How a message refers to this device.
    pub fn mention(&self) -> String {
        format!("{} {}", self.position(), brief(self.title()))
    }

    pub fn memory_size(&self) -> Option<String> {
        // Whole numbers: printing a float would add 20 KB to the library.
        let rounded = |scaled: u128, unit: u128| (scaled + unit / 2) / unit;
        let bytes = u128::from(self.memory?);
        let (mebibytes, tenths) = (rounded(bytes, 1 << 20), rounded(bytes * 10, 1 << 30));
        Some(if mebibytes < 1024 {
            format!("{mebibytes} MiB")
        } else {
            format!("{}.{} GiB", tenths / 10, tenths % 10)
        })
    }

    /// One line with whatever is known of the main facts.
    pub fn describe(&self) -> String {
        let details = [
            Some(self.kind.word().to_owned()),
            Some(self.platform.name.as_str().to_owned()).filter(|name| !name.is_empty()),
            self.opencl.map(|version| format!("OpenCL {version}")),
            self.memory_size(),
            self.pci.map(|address| format!("PCI {address}")),
            (!self.available).then(|| "unavailable".to_owned()),
        ];
        let details: Vec<_> = details.into_iter().flatten().collect();
        printable(&format!("{} ({})", self.title(), details.join(", ")))
    }
}
