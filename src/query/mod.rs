//! Targets: parsing, matching, ranking and explaining. Nothing here calls OpenCL.

mod duplicates;
mod error;
mod explain;
mod inventory;
mod keys;
mod local_rank;
mod parse;
mod query;
mod ranking;
mod values;

use memchr::memmem::Finder;

pub use error::BadTarget;
pub use explain::{NO_DRIVER_ADVICE, explain_no_match, reasons};
pub use inventory::Inventory;
pub use local_rank::{RANK_VARIABLES, local_rank};
pub use query::{Choice, Query};
pub use ranking::ties;

use crate::device::Device;

/// The variable that chooses among the devices that a process sees.
pub const TARGET_VARIABLE: &str = "OPENCL_TARGET";
/// The variable with which the layer limits what a process sees.
pub const VISIBLE_VARIABLE: &str = "OPENCL_TARGET_VISIBLE";
/// The target for the best device.
pub const BEST: &str = "type=any";
pub const LONGEST_QUERY: usize = 4096;

pub enum Target<'a> {
    Plain(Box<Plain<'a>>),
    Query(Query),
}

impl<'a> Target<'a> {
    /// Parses `text` and, if it says `index=rank`, reads this process's local rank.
    pub fn read(text: &'a [u8]) -> Result<Self, BadTarget> {
        if is_plain(text) {
            return Ok(Self::Plain(Box::new(Plain(Finder::new(text)))));
        }
        let mut query = Query::parse(text)?;
        if query.uses_rank() {
            query.rank = local_rank()?;
        }
        Ok(Self::Query(query))
    }

    pub fn choose(&self, inventory: &Inventory) -> Choice {
        match self {
            Self::Query(query) => query.choose(inventory),
            Self::Plain(plain) => Choice {
                devices: inventory.places_where(|device| plain.matches_device(device)),
                alternative: 0,
            },
        }
    }
}

pub fn is_plain(text: &[u8]) -> bool {
    memchr::memchr3(b'=', b'<', b'>', text).is_none()
}

/// Text to find, byte for byte, in a device's version.
pub struct Plain<'a>(Finder<'a>);

impl Plain<'_> {
    pub fn text(&self) -> &[u8] {
        self.0.needle()
    }

    /// The empty target matches without the version, so a driver is not asked for it.
    pub fn needs_version(&self) -> bool {
        !self.text().is_empty()
    }

    pub fn matches(&self, version: &[u8]) -> bool {
        self.0.find(version).is_some()
    }

    fn matches_device(&self, device: &Device) -> bool {
        !device.unlisted && self.matches(device.version_bytes.as_deref().unwrap_or_default())
    }
}
