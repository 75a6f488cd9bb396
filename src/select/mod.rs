//! Applies a target to the real machine, asking drivers as little as possible.

mod machine;
mod shared;

pub use machine::{Machine, Scan};
pub(crate) use shared::{Answer, answer, scan};

use crate::opencl::{CallError, DeviceId, PlatformId};
use crate::printable::joined;
use crate::query::BadTarget;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Found {
    pub platform: PlatformId,
    pub device: DeviceId,
}

/// How many matches a caller needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    First,
    All,
}

impl Extent {
    pub fn limit(self) -> usize {
        match self {
            Self::First => 1,
            Self::All => usize::MAX,
        }
    }
}

#[derive(Default)]
pub struct Selection {
    pub found: Vec<Found>,
    /// The drivers that failed on the way, any of which may hold a better match.
    pub failures: Vec<DriverFailure>,
}

impl Selection {
    /// The failures on one line, if there were any.
    pub fn trouble(&self) -> Option<String> {
        (!self.failures.is_empty()).then(|| joined(&self.failures, "; "))
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("platform {number} ({name}): {error}")]
pub struct DriverFailure {
    pub platform: PlatformId,
    pub number: usize,
    pub name: String,
    pub error: CallError,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SearchError {
    #[error(transparent)]
    Target(#[from] BadTarget),
    #[error("the OpenCL loader's {0}")]
    Loader(#[from] CallError),
}
