//! Made-up devices that stand for what a driver might offer, when it has failed or has not been
//! asked.
//!
//! Nearly all their facts are marked as unread, so a target rules them out only by the little that
//! is known. NVIDIA's driver, for example, cannot match `type=cpu`, so a launch need not start it.

use std::path::Path;
use std::sync::Arc;

use super::facts::{Device, Driver, Fact, Platform, Reported};
use super::kind::Kind;
use super::names::{DRIVERS, Family, KnownDriver};
use super::text::Text;

/// Whether `text` could be part of a version of this `shape`, in which each digit is written as 0.
pub fn fits_shape(text: &[u8], shape: &str) -> bool {
    let text = text.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte });
    memchr::memmem::find(shape.as_bytes(), &Vec::from_iter(text)).is_some()
}

impl KnownDriver {
    pub fn of(driver: &Driver) -> Option<&'static Self> {
        let name = Path::new(&driver.library).file_name()?.as_encoded_bytes();
        let is_named = |start: &&str| name.starts_with(start.as_bytes());
        DRIVERS.iter().find(|known| known.library_starts.iter().any(is_named))
    }

    /// Whether its devices' version may hold `text`.
    pub fn may_have_version(&self, text: &[u8]) -> bool {
        self.version_shapes.iter().any(|shape| fits_shape(text, shape))
    }

    /// One of each kind that it offers.
    pub fn unseen_devices(&self) -> [Device; 2] {
        let name = Text::new(self.platform_name.unwrap_or_default().as_bytes());
        let any = Device::unseen(Arc::new(Platform { name, ..Platform::default() }));
        [Kind::DiscreteGpu, Kind::IntegratedGpu].map(|kind| Device {
            kind,
            reported: Reported {
                vendor_name: Text::new(self.vendor.full_name().as_bytes()),
                ..Reported::default()
            },
            unread: any.unread - Fact::TYPE - Fact::VENDOR,
            ..any.clone()
        })
    }
}

impl Device {
    /// One of each kind that a driver of this platform's family offers.
    pub fn unseen_of_each_kind(platform: &Arc<Platform>) -> Vec<Self> {
        let any = Self::unseen(platform.clone());
        let kinds: &[_] = match platform.family {
            Family::Pocl | Family::Other => return vec![any],
            Family::Cuda | Family::Clover | Family::AmdApp => {
                &[Kind::DiscreteGpu, Kind::IntegratedGpu]
            }
            Family::Rusticl | Family::Clvk | Family::OpenClOn12 => {
                &[Kind::DiscreteGpu, Kind::IntegratedGpu, Kind::Emulator]
            }
        };
        kinds
            .iter()
            .map(|&kind| Self { kind, unread: any.unread - Fact::TYPE, ..any.clone() })
            .collect()
    }

    /// Any device at all on `platform`.
    pub fn unseen(platform: Arc<Platform>) -> Self {
        let mut unread = Fact::all();
        unread.set(Fact::PLATFORM, platform.name.known().is_none());
        Self { platform, unread, ..Self::default() }
    }
}
