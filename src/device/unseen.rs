//! Devices that a driver might offer, made of the little that is known without its answer.

use std::path::Path;
use std::sync::Arc;

use super::facts::{Device, Driver, Fact, Platform};
use super::kind::Kind;
use super::names::{DRIVERS, KnownDriver};
use super::text::Text;

impl KnownDriver {
    pub fn of(driver: &Driver) -> Option<&'static Self> {
        let name = Path::new(&driver.library).file_name()?.as_encoded_bytes();
        let is_named = |start: &&str| name.starts_with(start.as_bytes());
        DRIVERS.iter().find(|known| known.library_starts.iter().any(is_named))
    }

    /// One of each kind that it offers.
    pub fn unseen_devices(&self) -> [Device; 2] {
        let name = Text::new(self.platform_name.unwrap_or_default().as_bytes());
        let any = Device::unseen(Arc::new(Platform { name, ..Platform::default() }));
        [Kind::DiscreteGpu, Kind::IntegratedGpu].map(|kind| Device {
            kind,
            vendor_name: Text::new(self.vendor_name.as_bytes()),
            unread: any.unread - Fact::TYPE - Fact::VENDOR,
            ..any.clone()
        })
    }
}

impl Device {
    /// Any device at all on `platform`.
    pub fn unseen(platform: Arc<Platform>) -> Self {
        let mut unread = Fact::all();
        unread.set(Fact::PLATFORM, platform.name.known().is_none());
        Self { platform, unread, ..Self::default() }
    }
}
