//! Platforms and devices as plain data. They hold no connection to a driver, so the command can
//! read them in a child process and send them to its parent.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use super::address::{PciAddress, Uuid};
use super::identity::{DeviceKey, Identity, Place};
use super::kind::Kind;
use super::names::{Family, Tier, VENDORS, Vendor};
use super::speed::Architecture;
use super::text::{Text, lists};
use super::version::Version;
use crate::opencl::{CallError, Code, DeviceId, PlatformId};
use crate::printable::{brief, printable};

bitflags::bitflags! {
    /// The facts that targets and the ranking look at.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Fact: u16 {
        const TYPE = 1;
        const NAME = 1 << 1;
        const VENDOR = 1 << 2;
        const PLATFORM = 1 << 3;
        const VERSION = 1 << 4;
        const DRIVER = 1 << 5;
        const MEMORY = 1 << 6;
        const UNITS = 1 << 7;
        const FEATURES = 1 << 8;
        const UUID = 1 << 9;
        const PCI = 1 << 10;
        const AVAILABLE = 1 << 11;
        const POSITION = 1 << 12;
        const SPEED = 1 << 13;
    }
}

/// An installed driver. Only the command knows which one offers a platform.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Driver {
    /// Empty if the `.icd` file names none.
    pub library: OsString,
    /// `None` for a driver that a variable names.
    pub icd_file: Option<OsString>,
    pub precedence: Precedence,
}

/// Which driver is kept where several offer one card. The rule is that a launch gives a program the
/// driver that the program would have selected through its own loader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Precedence {
    /// The driver is a conda environment's, whose loader sees no other.
    First,
    #[default]
    Usual,
    /// No loader finds the driver by itself, as with Intel's wheels.
    Last,
}

impl Driver {
    /// A driver that a variable names.
    pub fn from_library(library: impl Into<OsString>) -> Self {
        Self { library: library.into(), ..Self::default() }
    }

    /// The file by which messages refer to it.
    pub fn name(&self) -> &OsStr {
        self.icd_file.as_ref().unwrap_or(&self.library)
    }
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Platform {
    /// `None` if it was read in another process.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub handle: Option<PlatformId>,
    pub driver: Option<Driver>,
    /// Its index in the loader's list.
    pub number: usize,
    /// Its index among its own driver's platforms. Through a loader that is not known, and is 0.
    pub place_in_driver: usize,
    /// The further indexes at which the loader lists this platform, as it does when an `.icd` file
    /// is duplicated.
    pub repeats: Vec<usize>,
    pub name: Text,
    pub version: String,
    pub opencl: Option<Version>,
    pub family: Family,
    /// How the names of its extension functions end.
    pub icd_suffix: Text,
    /// The call that kept us from its facts or from its list of devices.
    pub failure: Option<CallError>,
    /// What its driver printed while it started, made safe to show. Only a probe can hear that.
    pub words: Option<String>,
}

/// What a driver answered about a device.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Reported {
    pub name: Text,
    /// The product's name. Only AMD's drivers give it, as their device name is a chip's code.
    pub board_name: Text,
    pub vendor_name: Text,
    pub version: Text,
    /// The version exactly as it came, in which a plain target is looked for.
    pub version_bytes: Vec<u8>,
    /// The status with which the driver refused to give the version, if it did.
    pub version_refusal: Option<Code>,
    pub driver_version: Text,
    /// `CL_DEVICE_TYPE`.
    pub type_bits: u64,
    pub has_unified_memory: Option<bool>,
    pub available: bool,
    pub memory: Option<u64>,
    pub units: Option<u32>,
    pub architecture: Architecture,
    pub images: bool,
    pub compiler: bool,
    /// In lower case, separated by spaces.
    pub extensions: String,
    pub uuid: Option<Uuid>,
    /// `None` also where the driver is known to give a false address.
    pub pci: Option<PciAddress>,
}

/// One device: where it was found, what its driver said, and what we work out from that.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Device {
    /// `None` if the device was read in another process.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub handle: Option<DeviceId>,
    /// Set when the device joins an inventory.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub platform: Arc<Platform>,
    /// The device's index in its driver's list.
    pub number: usize,
    /// A custom device that `CL_DEVICE_TYPE_ALL` leaves out, so no plain target finds it.
    pub unlisted: bool,

    pub reported: Reported,
    /// The facts that the driver failed to give. They might be anything, so no term rules the
    /// device out by them.
    pub unread: Fact,
    /// The status of the first call that failed. `None` if it was the platform that failed.
    pub failure: Option<Code>,

    pub kind: Kind,
    pub vendor: Option<Vendor>,
    /// Empty unless the driver gives its own name in place of the maker's.
    pub true_vendor_name: Text,
    /// The lower of the platform's and the device's OpenCL version.
    pub opencl: Option<Version>,
    /// An estimate of a GPU's single-precision speed.
    pub gflops: Option<u32>,
    pub identity: Identity,
}

impl Platform {
    /// How a message refers to this platform.
    pub fn mention(&self) -> String {
        format!("platform {} ({})", self.number, brief(self.name.known().unwrap_or("name unknown")))
    }

    pub fn tier(&self) -> Tier {
        self.family.tier()
    }

    /// A term such as `platform=nvidia` that matches this platform and needs no quotes, for hints.
    pub fn term(&self) -> Option<String> {
        let vendors = VENDORS.iter().map(|vendor| vendor.spellings[0]);
        let mut words = vendors.filter(|word| self.name.mentions_any(&[word]));
        let word = words.next().or_else(|| self.name.telling_words().next());
        let word = self.family.word().or(word.map(String::from))?;
        word.contains(char::is_alphabetic).then(|| format!("platform={word}"))
    }

    pub fn precedence(&self) -> Precedence {
        self.driver.as_ref().map_or(Precedence::Usual, |driver| driver.precedence)
    }
}

impl Device {
    /// `P:D`, as `clinfo -l` numbers platforms and devices.
    pub fn position(&self) -> String {
        format!("{}:{}", self.platform.number, self.number)
    }

    pub fn has_failed(&self) -> bool {
        !self.unread.is_empty()
    }

    pub(super) fn is_intel_gpu(&self) -> bool {
        self.kind.is_gpu() && self.vendor == Some(Vendor::INTEL)
    }

    /// One of the slices into which an NVIDIA card can be divided.
    pub fn is_mig_slice(&self) -> bool {
        self.reported.name.as_str().split(' ').any(|word| word == "MIG")
    }

    /// Changes the device into what a program sees under `run --as`, where the proxy driver reports
    /// these type bits for it.
    pub fn present_as(&mut self, type_bits: u64) {
        let is_unified = matches!(self.kind, Kind::Cpu | Kind::IntegratedGpu);
        self.reported.type_bits = type_bits;
        self.kind = match Kind::claimed(type_bits) {
            _ if self.kind == Kind::Emulator => Kind::Emulator,
            Kind::DiscreteGpu if is_unified => Kind::IntegratedGpu,
            kind => kind,
        };
    }

    pub fn has_extension(&self, lower_case_name: &str) -> bool {
        lists(&self.reported.extensions, lower_case_name)
    }

    pub fn shares_with_gl(&self) -> bool {
        self.has_khronos_gl_sharing() || self.has_extension("cl_apple_gl_sharing")
    }

    /// NVIDIA's data-centre cards share with OpenGL, but list only `cl_khr_gl_event`, an extension
    /// that depends on `cl_khr_gl_sharing`.
    pub fn has_khronos_gl_sharing(&self) -> bool {
        self.has_extension("cl_khr_gl_sharing") || self.has_extension("cl_khr_gl_event")
    }

    /// The name that people know: AMD's drivers give only a chip's code as the device name.
    pub fn title(&self) -> String {
        match (self.reported.name.as_str(), self.reported.board_name.as_str()) {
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

    /// A target that selects this device in later processes. The words are only for the reader.
    pub fn identify(&self) -> Option<String> {
        const LONGEST: usize = 40;
        let title = self.title().replace("(R)", "").replace("(TM)", "");
        let model = title.split(" (").next().unwrap_or_default();
        let words = model.split(|next: char| !next.is_ascii_alphanumeric());
        let mut label = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        label.truncate(LONGEST);
        Some(format!("id={}@{}", label.trim_end_matches('-'), self.key()?))
    }

    /// Whether `saved`, from an id or from `run`, names this device.
    pub fn has_key(&self, saved: DeviceKey) -> bool {
        self.identity.all_keys().any(|key| saved.names(key))
            && !self.identity.other_releases.contains(&saved.details)
    }

    /// The key to save, unless its driver failed to describe it.
    pub fn key(&self) -> Option<DeviceKey> {
        self.identity.keys.first().copied().filter(|_| !self.has_failed())
    }

    /// Rounded, because like cards report slightly different sizes.
    pub fn gibibytes(&self) -> Option<u64> {
        Some(self.reported.memory?.saturating_add(1 << 29) >> 30)
    }

    pub fn tflops(&self) -> Option<String> {
        Some(format!("{:.1}", f64::from(self.gflops?) / 1000.0))
    }

    pub fn memory_size(&self) -> Option<String> {
        let mebibytes = self.reported.memory? as f64 / f64::from(1 << 20);
        Some(if mebibytes.round() < 1024.0 {
            format!("{mebibytes:.0} MiB")
        } else {
            format!("{:.1} GiB", mebibytes / 1024.0)
        })
    }

    /// One line with whatever is known of the main facts. No two cards get the same line.
    pub fn describe(&self) -> String {
        let uuid =
            self.reported.uuid.filter(|_| self.reported.pci.is_none() || self.is_mig_slice());
        let details = [
            Some(self.kind.word().to_owned()),
            self.platform.name.known().map(String::from),
            self.opencl.map(|version| format!("OpenCL {version}")),
            self.memory_size(),
            self.reported.pci.map(|address| format!("PCI {address}")),
            uuid.map(|uuid| format!("UUID {uuid}")),
            self.identity.tile.map(|tile| format!("tile {tile}")),
            self.identity.place().map(|Place { index, count }| match count {
                Some(count) => format!("{} of {count}", index + 1),
                None => format!("number {}", index.saturating_add(1)),
            }),
            (!self.reported.available).then(|| "unavailable".to_owned()),
        ];
        let details: Vec<_> = details.into_iter().flatten().collect();
        printable(&format!("{} ({})", self.title(), details.join(", ")))
    }
}
