//! What a device really is, and what sort of driver offers it.

use super::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Kind {
    DiscreteGpu,
    IntegratedGpu,
    Accelerator,
    Cpu,
    Custom,
    Emulator,
    Unknown,
}

/// These claim to be hardware: Oclgrind sets every type bit.
const EMULATOR_NAMES: [&str; 6] = [
    "oclgrind",
    "fpga emulation device",
    "microsoft basic render driver",
    "llvmpipe",
    "softpipe",
    "swiftshader",
];

impl Kind {
    pub(super) fn of(name: &Text, type_bits: u64, unified_memory: impl FnOnce() -> bool) -> Self {
        let is = |bit| type_bits & bit != 0;
        if name.mentions_any(&EMULATOR_NAMES) {
            Self::Emulator
        } else if is(cl_sys::CL_DEVICE_TYPE_GPU) {
            if unified_memory() { Self::IntegratedGpu } else { Self::DiscreteGpu }
        } else if is(cl_sys::CL_DEVICE_TYPE_ACCELERATOR) {
            Self::Accelerator
        } else if is(cl_sys::CL_DEVICE_TYPE_CPU) {
            Self::Cpu
        } else if is(cl_sys::CL_DEVICE_TYPE_CUSTOM) {
            Self::Custom
        } else {
            Self::Unknown
        }
    }

    pub fn is_gpu(self) -> bool {
        matches!(self, Self::DiscreteGpu | Self::IntegratedGpu)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::DiscreteGpu => "dgpu",
            Self::IntegratedGpu => "igpu",
            Self::Accelerator => "accelerator",
            Self::Cpu => "cpu",
            Self::Custom => "custom",
            Self::Emulator => "emulator",
            Self::Unknown => "unknown",
        }
    }
}

/// Whose driver a platform is, in the order of preference for one card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Origin {
    Vendor,
    Portable,
    /// A thin or translated OpenCL for a GPU that may have a better driver.
    StandIn,
}

impl Origin {
    pub(super) fn of(platform_name: &Text) -> Self {
        if platform_name.mentions_any(&["clover", "openclon12", "clvk"]) {
            Self::StandIn
        } else if platform_name.mentions_any(&["rusticl", "portable computing language", "pocl"]) {
            Self::Portable
        } else {
            Self::Vendor
        }
    }
}
