//! Corrections for drivers that report something untrue or unstable. Each quirk is a table or a
//! function of its own, and says which drivers need it.

use super::address::{PciAddress, Uuid};
use super::facts::{Device, Platform};
use super::kind::Kind;
use super::names::{Family, Vendor};
use super::text::Text;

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
    // APUs that are newer than that table.
    "gfx1154", "gfx1156", "gfx1170", "gfx1171", "gfx1172",
];

/// Takes a device whose type bits, names and vendor have been read.
pub(super) fn kind(device: &Device) -> Kind {
    if device.reported.name.mentions_any(&EMULATORS) {
        return Kind::Emulator;
    }
    match Kind::claimed(device.reported.type_bits) {
        Kind::DiscreteGpu
            if device.reported.has_unified_memory == Some(true) || is_amd_apu(device) =>
        {
            Kind::IntegratedGpu
        }
        kind => kind,
    }
}

fn is_amd_apu(device: &Device) -> bool {
    let names = [device.reported.name.as_str(), device.reported.board_name.as_str()];
    // Whole words only: Mesa ends a name with the kernel's release, which may hold any word.
    let mut words = names.into_iter().flat_map(|name| name.split([' ', '(', ')', ',', ':']));
    !Vendor::AMD.rules_out(device.vendor)
        && words.any(|word| AMD_APUS.iter().any(|apu| apu.eq_ignore_ascii_case(word)))
}

/// In Mesa 25.0, zink reports 00:00.0 for every GPU. iris reports 00:02.0 for every GPU, which is
/// true only of an integrated one.
pub(super) fn is_false_address(address: PciAddress, device: &Device, platform: &Platform) -> bool {
    platform.family == Family::Rusticl
        && (device.reported.name.mentions_any(&["zink"])
            || (device.kind == Kind::DiscreteGpu && address.slot() == (0, 2, 0)))
}

/// OpenCLOn12 gives "Microsoft" for every card, and Intel's CPU driver "Intel" for every CPU.
pub(super) fn true_vendor_name(device: &Device) -> Text {
    let vendor = if device.kind == Kind::Cpu {
        device.reported.name.as_str().split([' ', '-']).find_map(Vendor::named)
    } else {
        device.vendor.filter(|_| Vendor::named(device.reported.vendor_name.as_str()).is_none())
    };
    Text::new(vendor.and_then(Vendor::word).unwrap_or_default().as_bytes())
}

/// Intel's Data Center GPU Max, which older drivers name by its PCI device id.
pub(super) fn is_ponte_vecchio(device: &Device) -> bool {
    device.vendor == Some(Vendor::INTEL)
        && device.reported.name.mentions_any(&["center gpu max", "[0x0bd"])
}

/// When Intel's driver 22.43 knows no address, it makes a UUID from the vendor, the model and the
/// card's place among those that `ZE_AFFINITY_MASK` shows. That place changes with the mask, so
/// this replaces it with the card's `number` among all cards.
pub(super) fn unmasked_intel_uuid(uuid: Uuid, number: u32) -> Uuid {
    let mut bytes = uuid.0.to_be_bytes();
    if bytes.starts_with(&Vendor::INTEL.0.to_le_bytes()) {
        bytes[8..12].copy_from_slice(&number.to_le_bytes());
    }
    Uuid(u128::from_be_bytes(bytes))
}

/// The name without what drivers change: Mesa's remarks, ROCm's features, and PoCL's prefix.
pub(super) fn lasting_name(device: &Device) -> String {
    let name = device.reported.name.without_remarks();
    let name = name.split_once(':').filter(|_| name.starts_with("gfx")).map_or(name, |it| it.0);
    match name.split_once('-') {
        Some(("pthread", cpu)) => format!("cpu-{cpu}"),
        Some(("basic", cpu)) => format!("cpu-minimal-{cpu}"),
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(name: &str, vendor: Vendor) -> Device {
        let name = Text::new(name.as_bytes());
        let device = Device { vendor: Some(vendor), ..Device::default() };
        device.reporting(|it| (it.name, it.type_bits) = (name, cl_sys::CL_DEVICE_TYPE_GPU))
    }

    #[test]
    fn an_apu_is_known_by_a_whole_word_of_its_name() {
        for (name, vendor, expected) in [
            ("gfx90c:xnack-", Vendor::AMD, "igpu"),
            ("gfx90a:sramecc+:xnack-", Vendor::AMD, "dgpu"),
            ("AMD Radeon Graphics (radeonsi, raphael_mendocino, LLVM 19)", Vendor::AMD, "igpu"),
            ("AMD RAVEN (DRM 3.27.0)", Vendor::AMD, "igpu"),
            ("AMD Radeon RX 580 (polaris10, DRM 3.57, 6.8.0-phoenix)", Vendor::AMD, "dgpu"),
            ("gfx11030", Vendor::AMD, "dgpu"),
            ("Phoenix RTX 3060", Vendor::NVIDIA, "dgpu"),
            ("llvmpipe (LLVM 15)", Vendor(0), "emulator"),
        ] {
            assert_eq!(kind(&gpu(name, vendor)).word(), expected, "{name}");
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
            let family = Family::of(&Text::new(platform.as_bytes()));
            let platform = Platform { family, ..Platform::default() };
            let address = PciAddress { domain: Some(0), bus, device: 2, function: 0 };
            let device = Device { kind, ..gpu(name, Vendor::INTEL) };
            assert_eq!(is_false_address(address, &device, &platform), is_false, "{name}");
        }
    }
}
