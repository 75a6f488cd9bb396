//! Tables of the vendors, platforms and drivers that we know by name. A new one is a new row.

use super::text::Text;
use crate::opencl::Code;

/// Who made a device, as a PCI vendor id, so that different drivers agree on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Vendor(pub u32);

pub struct KnownVendor {
    vendor: Vendor,
    other_ids: &'static [u32],
    /// How its name starts, in lower case. The first is how people write it.
    pub spellings: &'static [&'static str],
}

pub const VENDORS: [KnownVendor; 7] = [
    KnownVendor { vendor: Vendor::NVIDIA, other_ids: &[], spellings: &["nvidia"] },
    KnownVendor {
        vendor: Vendor::AMD,
        other_ids: &[0x1022],
        spellings: &["amd", "advanced micro devices", "authenticamd"],
    },
    KnownVendor { vendor: Vendor::INTEL, other_ids: &[], spellings: &["intel", "genuineintel"] },
    KnownVendor { vendor: Vendor(0x106B), other_ids: &[], spellings: &["apple"] },
    KnownVendor { vendor: Vendor(0x5143), other_ids: &[0x4D4F_4351], spellings: &["qualcomm"] },
    KnownVendor { vendor: Vendor(0x13B5), other_ids: &[], spellings: &["arm"] },
    KnownVendor { vendor: Vendor(0x10EE), other_ids: &[], spellings: &["xilinx"] },
];

/// Which project's driver a platform is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Family {
    Pocl,
    Rusticl,
    Clover,
    Clvk,
    OpenClOn12,
    Cuda,
    AmdApp,
    #[default]
    Other,
}

/// Whose driver a platform is, in the order of preference for one card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Vendor,
    Portable,
    /// A thin or translated OpenCL for a GPU that may have a better driver.
    StandIn,
}

pub struct KnownPlatform {
    family: Family,
    tier: Tier,
    /// The text in its name.
    pub name: &'static str,
    /// How people write it. Saved ids hold this, in lower case, unless the tier is the vendor's.
    pub short_name: &'static str,
}

pub const PLATFORMS: [KnownPlatform; 7] = {
    const fn row(
        family: Family,
        tier: Tier,
        name: &'static str,
        short_name: &'static str,
    ) -> KnownPlatform {
        KnownPlatform { family, tier, name, short_name }
    }
    [
        row(Family::Clover, Tier::StandIn, "Clover", "Clover"),
        row(Family::OpenClOn12, Tier::StandIn, "OpenCLOn12", "OpenCLOn12"),
        row(Family::Clvk, Tier::StandIn, "clvk", "clvk"),
        row(Family::Rusticl, Tier::Portable, "rusticl", "rusticl"),
        row(Family::Pocl, Tier::Portable, "Portable Computing Language", "PoCL"),
        row(Family::Cuda, Tier::Vendor, "NVIDIA CUDA", "NVIDIA CUDA"),
        row(Family::AmdApp, Tier::Vendor, "AMD Accelerated Parallel Processing", "AMD APP"),
    ]
};

/// A driver that offers only one vendor's GPUs, so that it can be ruled out without asking it.
pub struct KnownDriver {
    /// How its file's name starts, on Linux and on Windows.
    pub(super) library_starts: &'static [&'static str],
    pub vendor: Vendor,
    /// `None` if it has had several.
    pub(super) platform_name: Option<&'static str>,
    /// Its devices' versions, with each digit as 0.
    pub(super) version_shapes: &'static [&'static str],
    /// The status that it gives when there is no card for it, if that is not the usual one.
    pub idle_code: Option<Code>,
    /// Whether `run` keeps this driver open in a probe. That pays only for a driver that starts
    /// much faster while another process has it open, and is safe only if it does not lock its
    /// cards.
    pub is_kept_warm: bool,
}

pub(super) static DRIVERS: [KnownDriver; 2] = [
    KnownDriver {
        library_starts: &["libnvidia-opencl.", "nvopencl"],
        vendor: Vendor::NVIDIA,
        platform_name: Some("NVIDIA CUDA"),
        version_shapes: &["OpenCL 0.0 CUDA"],
        idle_code: None,
        is_kept_warm: cfg!(target_os = "linux"),
    },
    KnownDriver {
        library_starts: &["libigdrcl", "igdrcl"],
        vendor: Vendor::INTEL,
        platform_name: None,
        version_shapes: &["OpenCL 0.0 NEO ", "OpenCL 0.0 LEO "],
        idle_code: Some(Code::OUT_OF_HOST_MEMORY),
        is_kept_warm: false,
    },
];

impl Vendor {
    pub const AMD: Self = Self(0x1002);
    pub const INTEL: Self = Self(0x8086);
    pub const NVIDIA: Self = Self(0x10DE);

    /// The id comes first, since OpenCLOn12 names Microsoft for every card. The name counts too,
    /// since Arm's driver gives a model number as the id, and Apple's ids are its own.
    pub(super) fn of(id: Option<u32>, name: &Text) -> Option<Self> {
        let has_id = |known: &&KnownVendor| {
            id.is_some_and(|id| known.vendor.0 == id || known.other_ids.contains(&id))
        };
        let by_id = VENDORS.iter().find(has_id).map(|known| known.vendor);
        by_id.or_else(|| Self::named(name.as_str())).or(id.map(Self))
    }

    /// The vendor whose name `text` starts with.
    pub fn named(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let is_named = |known: &&KnownVendor| known.spellings.iter().any(|it| text.starts_with(it));
        VENDORS.iter().find(is_named).map(|known| known.vendor)
    }

    /// How people write it. `None` for an id that may be a driver's own invention.
    pub fn word(self) -> Option<&'static str> {
        VENDORS.iter().find(|known| known.vendor == self).map(|known| known.spellings[0])
    }

    /// As its own GPU driver gives it in `CL_DEVICE_VENDOR`. Empty for the makers of other devices.
    pub fn full_name(self) -> &'static str {
        match self {
            Self::NVIDIA => "NVIDIA Corporation",
            Self::AMD => "Advanced Micro Devices, Inc.",
            Self::INTEL => "Intel(R) Corporation",
            _ => "",
        }
    }

    /// Whether `other` is certainly another company.
    pub fn rules_out(self, other: Option<Self>) -> bool {
        other.is_some_and(|other| other != self && self.word().is_some() && other.word().is_some())
    }
}

impl Family {
    pub fn of(platform_name: &Text) -> Self {
        let is_named = |it: &&KnownPlatform| platform_name.mentions_any(&[it.name, it.short_name]);
        PLATFORMS.iter().find(is_named).map_or(Self::Other, |known| known.family)
    }

    fn known(self) -> Option<&'static KnownPlatform> {
        PLATFORMS.iter().find(|known| known.family == self)
    }

    pub fn tier(self) -> Tier {
        self.known().map_or(Tier::Vendor, |known| known.tier)
    }

    /// One word that `platform=` finds it by.
    pub fn word(self) -> Option<String> {
        self.known()?.short_name.split(' ').next().map(str::to_ascii_lowercase)
    }
}
