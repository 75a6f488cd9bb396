//! Facts about platforms and devices, as plain data. What a driver does not answer is `None`,
//! or empty text.

mod address;
mod cards;
mod facts;
mod identity;
mod inventory;
mod kind;
mod listing;
mod names;
mod problem;
mod quirks;
mod ranking;
mod read;
#[cfg(test)]
pub(crate) mod samples;
mod speed;
mod text;
mod unseen;
mod version;

pub use address::{PciAddress, Uuid};
pub use facts::{Device, Driver, Fact, Platform, Precedence, Reported};
pub use identity::{
    CUDA_VARIABLE, ClaimName, DeviceKey, Identity, KEYS_FUNCTION, Mark, Slot, Visibility,
    count_old_twins,
};
pub use inventory::Inventory;
pub use kind::Kind;
pub use listing::Listing;
pub use names::{Family, KnownDriver, PLATFORMS, Tier, VENDORS, Vendor};
pub use problem::{Problem, Severity, saying};
pub use ranking::{Preference, ties};
pub use read::usable_version;
pub use text::{Pattern, Text, compare_naturally};
pub use unseen::fits_shape;
pub use version::Version;
