//! Where what a driver reports is not so. Each table names the drivers that need it.

use super::address::PciAddress;
use super::facts::{Device, Platform};
use super::kind::Kind;
use super::vendor::Vendor;

/// These claim to be hardware: Oclgrind sets every type bit.
const EMULATORS: [&str; 6] = [
    "oclgrind",
    "fpga emulation device",
    "microsoft basic render driver",
    "llvmpipe",
    "softpipe",
    "swiftshader",
];

/// AMD's APUs deny unified memory under ROCm before 6.2.4 and under Mesa's radeonsi.
#[rustfmt::skip]
const AMD_APUS: &[&str] = &[
    // The APUs of LLVM 22's AMDGPU processor table. That table also marks gfx1250 and gfx1251,
    // but they are data-centre accelerators, so their driver's word stands.
    "gfx700", "gfx703", "gfx705", "gfx801", "gfx810", "gfx902", "gfx909", "gfx90c", "gfx1013",
    "gfx1033", "gfx1035", "gfx1036", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153",
    // Mesa's code names for those chips, and for the ones before them.
    "palm", "sumo", "sumo2", "aruba", "kaveri", "kabini", "mullins", "carrizo", "stoney", "raven",
    "raven2", "renoir", "vangogh", "rembrandt", "yellow_carp", "raphael_mendocino", "phoenix",
    "phoenix2", "gfx1103_r1", "gfx1103_r2", "strix1", "strix_halo", "krackan1",
    // ROCm's second name for gfx1036, and the board that shares gfx942 with a discrete card.
    "gfx1037", "mi300a",
];

/// Takes a device whose type bits, names and vendor have been read.
pub(super) fn kind(device: &Device, has_unified_memory: bool) -> Kind {
    if device.name.mentions_any(&EMULATORS) {
        return Kind::Emulator;
    }
    match Kind::claimed(device.type_bits) {
        Kind::DiscreteGpu if has_unified_memory || is_amd_apu(device) => Kind::IntegratedGpu,
        kind => kind,
    }
}

fn is_amd_apu(device: &Device) -> bool {
    let names = [device.name.as_str(), device.board_name.as_str()];
    // Whole words only: Mesa ends a name with the kernel's release, which may hold any word.
    let mut words = names.into_iter().flat_map(|name| name.split([' ', '(', ')', ',', ':']));
    !Vendor::Amd.rules_out(device.vendor)
        && words.any(|word| AMD_APUS.iter().any(|apu| apu.eq_ignore_ascii_case(word)))
}

/// In Mesa 25.0, zink gives every GPU one address, and iris gives each that of the integrated one.
pub(super) fn is_false_address(address: PciAddress, device: &Device, platform: &Platform) -> bool {
    platform.name.mentions_any(&["rusticl"])
        && (device.name.mentions_any(&["zink"])
            || (device.kind == Kind::DiscreteGpu && address.slot() == (0, 2, 0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Text;

    fn gpu(name: &str, vendor: Vendor) -> Device {
        let name = Text::new(name.as_bytes());
        Device { name, vendor: Some(vendor), type_bits: 4, ..Device::default() }
    }

    #[test]
    fn an_apu_is_known_by_a_whole_word_of_its_name() {
        for (name, vendor, expected) in [
            ("gfx90c:xnack-", Vendor::Amd, "igpu"),
            ("gfx90a:sramecc+:xnack-", Vendor::Amd, "dgpu"),
            ("AMD Radeon Graphics (radeonsi, raphael_mendocino, LLVM 19)", Vendor::Amd, "igpu"),
            ("AMD RAVEN (DRM 3.27.0)", Vendor::Amd, "igpu"),
            ("AMD Radeon RX 580 (polaris10, DRM 3.57, 6.8.0-phoenix)", Vendor::Amd, "dgpu"),
            ("gfx11030", Vendor::Amd, "dgpu"),
            ("Phoenix RTX 3060", Vendor::Nvidia, "dgpu"),
            ("llvmpipe (LLVM 15)", Vendor::Other(0), "emulator"),
        ] {
            assert_eq!(kind(&gpu(name, vendor), false).word(), expected, "{name}");
        }
    }

    #[test]
    fn only_rusticls_false_addresses_are_ignored() {
        for (platform, name, kind, bus, is_false) in [
            ("rusticl", "Arc A770", Kind::DiscreteGpu, 0, true),
            ("rusticl", "Arc A770", Kind::DiscreteGpu, 3, false),
            ("rusticl", "UHD 770", Kind::IntegratedGpu, 0, false),
            ("rusticl", "zink Vulkan 1.3(UHD 770)", Kind::IntegratedGpu, 3, true),
            ("NVIDIA CUDA", "Tesla T4", Kind::DiscreteGpu, 0, false),
        ] {
            let platform = Platform { name: Text::new(platform.as_bytes()), ..Platform::default() };
            let address = PciAddress { domain: Some(0), bus, device: 2, function: 0 };
            let device = Device { kind, ..gpu(name, Vendor::Intel) };
            assert_eq!(is_false_address(address, &device, &platform), is_false, "{name}");
        }
    }
}
