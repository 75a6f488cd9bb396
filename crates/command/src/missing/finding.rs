//! What the checks conclude about one card.

use serde::Serialize;

/// The links between a card and its OpenCL device, in the order in which they are checked.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Hidden,
    NoKernelDriver,
    NoDeviceNode,
    NoPermission,
    NoOpenclDriver,
    NotRegistered,
    NotEnabled,
    VersionMismatch,
    Refused,
}

#[derive(PartialEq, Eq)]
pub struct Finding {
    pub cause: Cause,
    /// What was seen. For a hidden card, what hides it.
    pub seen: String,
    pub fix: Option<String>,
    /// A second way, which follows the word "Or".
    pub other_fix: Option<String>,
}

impl Finding {
    pub fn new(cause: Cause, seen: impl Into<String>) -> Self {
        Self { cause, seen: seen.into(), fix: None, other_fix: None }
    }

    pub fn fixed_by(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}
