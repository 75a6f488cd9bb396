//! Turns a driver's answers into facts. Drivers' quirks belong here.

use std::sync::Arc;

use cl_sys::cl_uint;

use super::{Device, Kind, Origin, PciAddress, Platform, Text, Uuid, Version};
use crate::opencl::Properties;

const UUID_KHR: cl_uint = 0x106A;
const PCI_BUS_INFO_KHR: cl_uint = 0x410F;
const TOPOLOGY_AMD: cl_uint = 0x4037;
const BOARD_NAME_AMD: cl_uint = 0x4038;
const PCI_BUS_NV: cl_uint = 0x4008;
const PCI_SLOT_NV: cl_uint = 0x4009;
const PCI_DOMAIN_NV: cl_uint = 0x400A;

const AMD_ATTRIBUTES: &str = "cl_amd_device_attribute_query";

type ReadPci<P> = fn(&P) -> Option<PciAddress>;

impl Platform {
    pub fn read(driver: &impl Properties, number: usize, repeats: Vec<usize>) -> Self {
        let name = text(driver, cl_sys::CL_PLATFORM_NAME);
        let version = driver.text(cl_sys::CL_PLATFORM_VERSION).unwrap_or_default();
        Self {
            number,
            repeats,
            origin: Origin::of(&name),
            name,
            opencl: Version::reported(&version),
            version: String::from_utf8_lossy(&version).into_owned(),
        }
    }
}

impl Device {
    pub fn read(driver: &impl Properties, platform: Arc<Platform>, number: usize) -> Self {
        let name = text(driver, cl_sys::CL_DEVICE_NAME);
        let version_bytes = driver.text(cl_sys::CL_DEVICE_VERSION);
        let version = version_bytes.as_deref().unwrap_or_default();
        let opencl = lower(platform.opencl, Version::reported(version));
        let extensions = driver.text(cl_sys::CL_DEVICE_EXTENSIONS).unwrap_or_default();
        let extensions = String::from_utf8_lossy(&extensions).to_ascii_lowercase();
        let type_bits = driver.wide_number(cl_sys::CL_DEVICE_TYPE).unwrap_or(0);
        let unified_memory = || {
            opencl.is_none_or(|usable| usable >= Version::new(1, 1))
                && driver.flag(cl_sys::CL_DEVICE_HOST_UNIFIED_MEMORY) == Some(true)
        };
        Self {
            platform,
            number,
            unlisted: false,
            kind: Kind::of(&name, type_bits, unified_memory),
            name,
            board_name: if lists(&extensions, AMD_ATTRIBUTES) {
                text(driver, BOARD_NAME_AMD)
            } else {
                Text::default()
            },
            vendor: text(driver, cl_sys::CL_DEVICE_VENDOR),
            vendor_id: driver.number(cl_sys::CL_DEVICE_VENDOR_ID),
            version: Text::new(version),
            version_bytes,
            driver_version: text(driver, cl_sys::CL_DRIVER_VERSION),
            opencl,
            available: driver.flag(cl_sys::CL_DEVICE_AVAILABLE) != Some(false),
            memory: driver.wide_number(cl_sys::CL_DEVICE_GLOBAL_MEM_SIZE),
            units: driver.number(cl_sys::CL_DEVICE_MAX_COMPUTE_UNITS),
            images: driver.flag(cl_sys::CL_DEVICE_IMAGE_SUPPORT) == Some(true),
            compiler: driver.flag(cl_sys::CL_DEVICE_COMPILER_AVAILABLE) == Some(true),
            uuid: uuid(driver, &extensions),
            pci: pci(driver, &extensions),
            extensions,
        }
    }
}

/// A device's usable version alone, for callers that need no other fact.
pub fn usable_version(platform: &impl Properties, device: &impl Properties) -> Option<Version> {
    lower(
        Version::reported(&platform.text(cl_sys::CL_PLATFORM_VERSION).ok()?),
        Version::reported(&device.text(cl_sys::CL_DEVICE_VERSION).ok()?),
    )
}

fn lower(platform: Option<Version>, device: Option<Version>) -> Option<Version> {
    Some(platform?.min(device?))
}

fn text(driver: &impl Properties, name: cl_uint) -> Text {
    Text::new(&driver.text(name).unwrap_or_default())
}

pub(super) fn lists(extensions: &str, name: &str) -> bool {
    let bytes = extensions.as_bytes();
    let is_edge = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
    memchr::memmem::find_iter(bytes, name)
        .any(|start| is_edge(bytes[..start].last()) && is_edge(bytes.get(start + name.len())))
}

fn uuid(driver: &impl Properties, extensions: &str) -> Option<Uuid> {
    if !lists(extensions, "cl_khr_device_uuid") {
        return None;
    }
    let value = u128::from_be_bytes(driver.fixed(UUID_KHR)?);
    // The nil UUID names no card, and must not make two cards one.
    (value != 0).then_some(Uuid(value))
}

fn pci<P: Properties>(driver: &P, extensions: &str) -> Option<PciAddress> {
    let sources: [(&str, ReadPci<P>); 3] = [
        ("cl_khr_pci_bus_info", khronos_pci),
        (AMD_ATTRIBUTES, amd_pci),
        ("cl_nv_device_attribute_query", nvidia_pci),
    ];
    sources
        .into_iter()
        .filter(|(extension, _)| lists(extensions, extension))
        .find_map(|(_, read)| read(driver))
}

fn khronos_pci(driver: &impl Properties) -> Option<PciAddress> {
    let answer: [u8; 16] = driver.fixed(PCI_BUS_INFO_KHR)?;
    let (fields, _) = answer.as_chunks();
    let [domain, bus, device, function] = [0, 1, 2, 3].map(|at| u32::from_ne_bytes(fields[at]));
    Some(PciAddress { domain, bus, device, function })
}

fn amd_pci(driver: &impl Properties) -> Option<PciAddress> {
    const PCIE: u32 = 1;
    let answer: [u8; 24] = driver.fixed(TOPOLOGY_AMD)?;
    // AMD declares these bytes signed, but buses run past 127. There is no domain.
    let [.., bus, device, function] = answer.map(u32::from);
    answer.starts_with(&PCIE.to_ne_bytes()).then_some(PciAddress {
        domain: 0,
        bus,
        device,
        function,
    })
}

fn nvidia_pci(driver: &impl Properties) -> Option<PciAddress> {
    let slot = driver.number(PCI_SLOT_NV)?;
    Some(PciAddress {
        // Old drivers know no domain.
        domain: driver.number(PCI_DOMAIN_NV).unwrap_or(0),
        bus: driver.number(PCI_BUS_NV)?,
        device: slot >> 3,
        function: slot & 7,
    })
}
