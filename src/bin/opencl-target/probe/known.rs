//! What is known of some drivers by their library's name.

use std::sync::Arc;

use opencl_target::device::{Device, Driver, Fact, Kind, Platform, Text, Vendor};
use opencl_target::opencl::Code;
use opencl_target::query::{Inventory, Target};

use crate::variables::file_name_starts_with;

/// A driver that offers only one vendor's GPUs.
pub struct KnownDriver {
    library_starts: &'static str,
    vendor: Vendor,
    vendor_name: &'static str,
    /// `None` if it has had several.
    platform_name: Option<&'static str>,
    /// Its devices' version, with each digit as 0.
    version_shape: &'static [u8],
    /// The error with which it says that there is no card for it.
    pub idle_code: Code,
    /// It starts much faster while another process has it open, and does not lock its cards.
    pub is_kept_warm: bool,
}

static KNOWN: [KnownDriver; 2] = [
    KnownDriver {
        library_starts: "libnvidia-opencl.",
        vendor: Vendor::Nvidia,
        vendor_name: "NVIDIA Corporation",
        platform_name: Some("NVIDIA CUDA"),
        version_shape: b"OpenCL 0.0 CUDA",
        idle_code: Code::DEVICE_NOT_FOUND,
        is_kept_warm: true,
    },
    KnownDriver {
        library_starts: "libigdrcl",
        vendor: Vendor::Intel,
        vendor_name: "Intel(R) Corporation",
        platform_name: None,
        version_shape: b"OpenCL 0.0 NEO ",
        idle_code: Code::OUT_OF_HOST_MEMORY,
        is_kept_warm: false,
    },
];

impl KnownDriver {
    pub fn of(driver: &Driver) -> Option<&'static Self> {
        KNOWN
            .iter()
            .find(|known| file_name_starts_with(driver.library.as_ref(), known.library_starts))
    }

    /// Whether its devices could change what one alternative selects from `inventory`: either
    /// they match, or they are the card of a match, which would then count as their duplicate.
    pub fn may_affect(&self, target: &Target, alternative: usize, inventory: &Inventory) -> bool {
        if let Some(text) = target.plain_text() {
            let shape = text.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte });
            return memchr::memmem::find(self.version_shape, &Vec::from_iter(shape)).is_some();
        }
        let may_be_its_card =
            |device: &&Device| device.kind.is_gpu() && !self.vendor.rules_out(device.vendor);
        let its_own = [Kind::DiscreteGpu, Kind::IntegratedGpu].map(|kind| self.any_device(kind));
        let mut devices = its_own.iter().chain(inventory.devices().iter().filter(may_be_its_card));
        devices.any(|device| target.may_match(alternative, device))
    }

    fn any_device(&self, kind: Kind) -> Device {
        let name = Text::new(self.platform_name.unwrap_or_default().as_bytes());
        let mut known = Fact::TYPE | Fact::VENDOR;
        known.set(Fact::PLATFORM, self.platform_name.is_some());
        Device {
            platform: Arc::new(Platform { name, ..Platform::default() }),
            kind,
            vendor_name: Text::new(self.vendor_name.as_bytes()),
            unread: !known,
            ..Device::default()
        }
    }
}
