//! The troubles that are met while asking drivers. They are kept as data beside the devices,
//! because one broken driver must not stop a selection, and must not go unmentioned either.

use std::fmt;

use super::facts::{Device, Driver, Platform};
use crate::opencl::{CallError, Code};
use crate::os::SYSTEM_LOADER;
use crate::printable::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Severity {
    /// A driver works, and has no device to offer.
    Idle,
    /// The drivers are not at fault: the loader is missing, say, or a filter hides their devices.
    Note,
    /// An `.icd` file names a library that is missing, or is for another architecture.
    Leftover,
    /// A driver or a device is broken, and may hold a better match than the one found.
    Failure,
}

/// A driver or device that could not be considered. Its text says which, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Problem {
    pub driver: Option<Driver>,
    pub severity: Severity,
    pub code: Option<Code>,
    pub message: String,
}

impl Problem {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { driver: None, severity, code: None, message: message.into() }
    }

    pub fn of_driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    pub fn no_loader() -> Self {
        let package = if cfg!(target_os = "linux") { ", or the package ocl-icd" } else { "" };
        let advice = format!("your GPU maker's driver brings it{package}");
        Self::new(
            Severity::Note,
            format!("the OpenCL loader, {SYSTEM_LOADER}, is missing; {advice}"),
        )
    }

    pub fn empty(platform: &Platform) -> Self {
        let words = saying(platform.words.as_deref());
        let message = format!("{} has no devices{words}", platform.mention());
        Self { driver: platform.driver.clone(), ..Self::new(Severity::Idle, message) }
    }

    pub fn failed_platform(platform: &Platform, error: &CallError) -> Self {
        Self::failed_call(platform, platform.mention(), error)
    }

    pub fn failed_device(device: &Device, code: Code) -> Self {
        let subject = format!("{} on {}", device.mention(), device.platform.mention());
        Self::failed_call(&device.platform, subject, &code.during("clGetDeviceInfo"))
    }

    fn failed_call(platform: &Platform, subject: String, error: &CallError) -> Self {
        Self {
            driver: platform.driver.clone(),
            code: Some(error.code),
            ..Self::new(Severity::Failure, format!("{subject}: {error}"))
        }
    }

    pub fn is_failure(&self) -> bool {
        self.severity == Severity::Failure
    }

    pub fn may_hide_a_device(&self) -> bool {
        matches!(self.severity, Severity::Leftover | Severity::Failure)
    }
}

/// The end of a message that quotes what a driver printed, if it printed anything.
pub fn saying(words: Option<&str>) -> String {
    words.map(|words| format!(", saying \"{words}\"")).unwrap_or_default()
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(driver) = &self.driver {
            write!(out, "{}: ", printable(&driver.name().to_string_lossy()))?;
        }
        out.write_str(&self.message)
    }
}
