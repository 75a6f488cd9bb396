//! Turns a driver's answers into facts, and notes the ones that it failed to give.

use cl_sys::cl_uint;

use super::address::{PciAddress, Uuid};
use super::facts::{Device, Fact, Platform, Reported};
use super::identity::old_key;
use super::names::{Family, Vendor};
use super::quirks;
use super::speed::Architecture;
use super::text::{Text, lists};
use super::version::Version;
use crate::opencl::{Code, Properties};

const ICD_SUFFIX_KHR: cl_uint = 0x0920;
const UUID_KHR: cl_uint = 0x106A;
const PCI_BUS_INFO_KHR: cl_uint = 0x410F;
const TOPOLOGY_AMD: cl_uint = 0x4037;
const BOARD_NAME_AMD: cl_uint = 0x4038;
const PCI_BUS_NV: cl_uint = 0x4008;
const PCI_SLOT_NV: cl_uint = 0x4009;
const PCI_DOMAIN_NV: cl_uint = 0x400A;
const CAPABILITY_MAJOR_NV: cl_uint = 0x4000;
const CAPABILITY_MINOR_NV: cl_uint = 0x4001;
const SUB_GROUP_SIZES_INTEL: cl_uint = 0x4108;

const AMD_ATTRIBUTES: &str = "cl_amd_device_attribute_query";
const NVIDIA_ATTRIBUTES: &str = "cl_nv_device_attribute_query";

/// Asks for properties. Each question names the facts that are in doubt if it fails.
struct Reader<'a, P> {
    driver: &'a P,
    unread: Fact,
    failure: Option<Code>,
}

impl<'a, P: Properties> Reader<'a, P> {
    fn new(driver: &'a P) -> Self {
        Self { driver, unread: Fact::empty(), failure: None }
    }

    fn note<T>(&mut self, facts: Fact, answer: Result<T, Code>) -> Option<T> {
        if let Err(code) = answer
            && code.is_failure()
        {
            self.unread |= facts;
            self.failure.get_or_insert(code);
        }
        answer.ok()
    }

    fn bytes(&mut self, facts: Fact, name: cl_uint) -> Vec<u8> {
        self.note(facts, self.driver.text(name)).unwrap_or_default()
    }

    fn text(&mut self, facts: Fact, name: cl_uint) -> Text {
        Text::new(&self.bytes(facts, name))
    }

    fn fixed<const N: usize>(&mut self, facts: Fact, name: cl_uint) -> Option<[u8; N]> {
        self.note(facts, self.driver.fixed(name))
    }

    fn number(&mut self, facts: Fact, name: cl_uint) -> Option<u32> {
        self.note(facts, self.driver.number(name))
    }

    fn wide_number(&mut self, facts: Fact, name: cl_uint) -> Option<u64> {
        self.note(facts, self.driver.wide_number(name))
    }

    fn is_true(&mut self, facts: Fact, name: cl_uint) -> bool {
        self.number(facts, name).is_some_and(|value| value != 0)
    }

    fn uuid(&mut self, extensions: &str) -> Option<Uuid> {
        if !lists(extensions, "cl_khr_device_uuid") {
            return None;
        }
        let value = u128::from_be_bytes(self.fixed(Fact::UUID, UUID_KHR)?);
        // The nil UUID names no card, and must not make two cards one.
        (value != 0).then_some(Uuid(value))
    }

    fn pci(&mut self, extensions: &str) -> Option<PciAddress> {
        type Read<R> = fn(&mut R) -> Option<PciAddress>;
        let sources: [(&str, Read<Self>); 3] = [
            ("cl_khr_pci_bus_info", Self::khronos_pci),
            (AMD_ATTRIBUTES, Self::amd_pci),
            (NVIDIA_ATTRIBUTES, Self::nvidia_pci),
        ];
        let mut offered = sources.into_iter().filter(|(name, _)| lists(extensions, name));
        offered.find_map(|(_, read)| read(self))
    }

    fn architecture(&mut self, extensions: &str) -> Architecture {
        let megahertz = self.number(Fact::SPEED, cl_sys::CL_DEVICE_MAX_CLOCK_FREQUENCY);
        let mut architecture = Architecture { megahertz, ..Architecture::default() };
        if lists(extensions, NVIDIA_ATTRIBUTES) {
            let major = self.number(Fact::SPEED, CAPABILITY_MAJOR_NV);
            architecture.capability = major.zip(self.number(Fact::SPEED, CAPABILITY_MINOR_NV));
        }
        if lists(extensions, "cl_intel_required_subgroup_size") {
            let sizes = self.note(Fact::SPEED, self.driver.bytes(SUB_GROUP_SIZES_INTEL));
            let (sizes, _) = sizes.as_deref().unwrap_or_default().as_chunks();
            architecture.sub_group = sizes.iter().map(|&size| usize::from_ne_bytes(size)).min();
        }
        architecture
    }

    fn khronos_pci(&mut self) -> Option<PciAddress> {
        let answer: [u8; 16] = self.fixed(Fact::PCI, PCI_BUS_INFO_KHR)?;
        let (fields, _) = answer.as_chunks();
        let [domain, bus, device, function] = [0, 1, 2, 3].map(|at| u32::from_ne_bytes(fields[at]));
        Some(PciAddress { domain: Some(domain), bus, device, function })
    }

    fn amd_pci(&mut self) -> Option<PciAddress> {
        const PCIE: u32 = 1;
        let answer: [u8; 24] = self.fixed(Fact::PCI, TOPOLOGY_AMD)?;
        // AMD declares these bytes signed, but buses run past 127.
        let [.., bus, device, function] = answer.map(u32::from);
        let address = PciAddress { domain: None, bus, device, function };
        answer.starts_with(&PCIE.to_ne_bytes()).then_some(address)
    }

    fn nvidia_pci(&mut self) -> Option<PciAddress> {
        Some(PciAddress {
            device: self.number(Fact::PCI, PCI_SLOT_NV)?,
            bus: self.number(Fact::PCI, PCI_BUS_NV)?,
            // Old drivers know no domain.
            domain: self.number(Fact::PCI, PCI_DOMAIN_NV),
            function: 0,
        })
    }
}

impl Platform {
    pub fn read(driver: &impl Properties) -> Self {
        let mut reader = Reader::new(driver);
        let name = reader.text(Fact::PLATFORM, cl_sys::CL_PLATFORM_NAME);
        let version = reader.bytes(Fact::PLATFORM, cl_sys::CL_PLATFORM_VERSION);
        Self {
            family: Family::of(&name),
            name,
            opencl: Version::reported(&version),
            version: String::from_utf8_lossy(&version).into_owned(),
            icd_suffix: reader.text(Fact::PLATFORM, ICD_SUFFIX_KHR),
            failure: reader.failure.map(|code| code.during("clGetPlatformInfo")),
            ..Self::default()
        }
    }
}

impl Device {
    pub fn read(driver: &impl Properties, platform: &Platform) -> Self {
        let mut reader = Reader::new(driver);
        if platform.failure.is_some() {
            reader.unread = Fact::PLATFORM | Fact::VERSION;
        }
        let version = driver.text(cl_sys::CL_DEVICE_VERSION);
        let version_refusal = version.as_ref().err().copied();
        let version_bytes = reader.note(Fact::VERSION, version).unwrap_or_default();
        let opencl = lower(platform.opencl, Version::reported(&version_bytes));
        let behind_extensions = Fact::FEATURES | Fact::NAME | Fact::UUID | Fact::PCI | Fact::SPEED;
        let extensions = reader.bytes(behind_extensions, cl_sys::CL_DEVICE_EXTENSIONS);
        let extensions = String::from_utf8_lossy(&extensions).to_ascii_lowercase();
        let vendor_name = reader.text(Fact::VENDOR, cl_sys::CL_DEVICE_VENDOR);
        let vendor_id = reader.number(Fact::VENDOR, cl_sys::CL_DEVICE_VENDOR_ID);
        let vendor = Vendor::of(vendor_id, &vendor_name);
        let reported = Reported {
            name: reader.text(Fact::NAME | Fact::TYPE, cl_sys::CL_DEVICE_NAME),
            vendor_name,
            version: Text::new(&version_bytes),
            version_bytes,
            version_refusal,
            driver_version: reader.text(Fact::DRIVER, cl_sys::CL_DRIVER_VERSION),
            type_bits: reader.wide_number(Fact::TYPE, cl_sys::CL_DEVICE_TYPE).unwrap_or(0),
            available: reader.number(Fact::AVAILABLE, cl_sys::CL_DEVICE_AVAILABLE) != Some(0),
            memory: reader.wide_number(Fact::MEMORY, cl_sys::CL_DEVICE_GLOBAL_MEM_SIZE),
            units: reader.number(Fact::UNITS, cl_sys::CL_DEVICE_MAX_COMPUTE_UNITS),
            images: reader.is_true(Fact::FEATURES, cl_sys::CL_DEVICE_IMAGE_SUPPORT),
            compiler: reader.is_true(Fact::FEATURES, cl_sys::CL_DEVICE_COMPILER_AVAILABLE),
            uuid: reader.uuid(&extensions),
            pci: reader.pci(&extensions),
            extensions,
            ..Reported::default()
        };
        let mut device = Self { reported, vendor, opencl, ..Self::default() };
        if device.has_extension(AMD_ATTRIBUTES) {
            device.reported.board_name = reader.text(Fact::NAME | Fact::TYPE, BOARD_NAME_AMD);
        }
        // The property is new in OpenCL 1.1, so a failure to give the version leaves it open too.
        let is_gpu = device.reported.type_bits & cl_sys::CL_DEVICE_TYPE_GPU != 0;
        if is_gpu && reader.unread.contains(Fact::VERSION) {
            reader.unread |= Fact::TYPE;
        } else if is_gpu && opencl.is_none_or(|usable| usable >= Version::new(1, 1)) {
            let answer = reader.number(Fact::TYPE, cl_sys::CL_DEVICE_HOST_UNIFIED_MEMORY);
            device.reported.has_unified_memory = answer.map(|answer| answer != 0);
        }

        device.identity.old_key = old_key(&device, platform);
        device.kind = quirks::kind(&device);
        device.true_vendor_name = quirks::true_vendor_name(&device);
        device.reported.pci =
            device.reported.pci.filter(|&pci| !quirks::is_false_address(pci, &device, platform));
        Self { unread: reader.unread, failure: reader.failure, ..device }
    }

    /// Adds what the estimate of a GPU's speed needs.
    pub fn read_architecture(&mut self, driver: &impl Properties) {
        if self.kind.is_gpu() {
            let mut reader = Reader { driver, unread: self.unread, failure: self.failure };
            self.reported.architecture = reader.architecture(&self.reported.extensions);
            (self.unread, self.failure) = (reader.unread, reader.failure);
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
