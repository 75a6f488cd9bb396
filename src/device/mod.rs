//! Facts about platforms and devices, as plain data. What a driver does not answer is `None`,
//! or empty text.

mod address;
mod facts;
mod key;
mod kind;
mod listing;
mod problem;
mod quirks;
mod read;
mod text;
mod vendor;
mod version;

pub use address::{PciAddress, Uuid};
pub use facts::{Device, Driver, Fact, Platform};
pub use key::DeviceKey;
pub use kind::{Kind, Tier};
pub use listing::{Listing, count_twins};
pub use problem::{Problem, Severity};
pub use read::usable_version;
pub use text::{Pattern, Text, compare_naturally};
pub use vendor::Vendor;
pub use version::Version;
