//! OpenCL version numbers, read from drivers' version strings so that they can be compared.

use std::fmt;

/// An OpenCL version, such as 1.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Version {
    major: u16,
    minor: u16,
}

impl Version {
    /// A version to compare with.
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }

    /// Reads the form that the specification prescribes: `OpenCL <major>.<minor> <anything>`.
    pub(crate) fn reported(text: &[u8]) -> Option<Self> {
        let rest = text.trim_ascii_start().strip_prefix(b"OpenCL")?;
        let rest = rest.trim_ascii_start().utf8_chunks().next()?.valid();
        let (major, rest) = rest.split_once('.')?;
        let minor = rest.split(|next: char| !next.is_ascii_digit()).next()?;
        Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
    }

    /// As `CL_TARGET_OPENCL_VERSION` spells it: 120 for 1.2.
    pub fn code(self) -> u32 {
        u32::from(self.major) * 100 + u32::from(self.minor) * 10
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}
