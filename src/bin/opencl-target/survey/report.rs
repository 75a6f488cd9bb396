//! What a probe finds, as it travels to the parent and lies in the cache.

use std::ffi::OsString;
use std::sync::Arc;

use opencl_target::device::Device;
use opencl_target::pin::Pin;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Report {
    /// How many platforms the loader lists.
    pub platforms: usize,
    pub devices: Vec<Device>,
    /// For a launch: one for each device, unless its driver could not be told.
    pub sources: Vec<Option<Source>>,
    pub problems: Vec<Problem>,
    /// For a launch: every library that took part in the answer.
    pub libraries: Vec<OsString>,
}

/// How to get one device again in another process.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The driver, as an `.icd` file names it.
    pub library: OsString,
    pub pin: Pin,
    /// How many devices the driver has, hidden ones included.
    pub driver_devices: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Problem {
    pub library: Option<OsString>,
    /// The `.icd` file or the variable that names the library.
    pub origin: Option<OsString>,
    pub what: String,
    /// Whether a device may be missing because of it. An empty platform is no failure.
    pub is_failure: bool,
}

impl Problem {
    pub fn note(library: Option<OsString>, what: String) -> Self {
        Self { library, origin: None, what, is_failure: false }
    }

    pub fn failure(library: Option<OsString>, what: String) -> Self {
        Self { is_failure: true, ..Self::note(library, what) }
    }
}

impl Report {
    /// Adds another probe's platforms after ours.
    pub fn append(&mut self, other: Self) {
        for mut device in other.devices {
            Arc::make_mut(&mut device.platform).number += self.platforms;
            self.devices.push(device);
        }
        self.platforms += other.platforms;
        self.sources.extend(other.sources);
        self.problems.extend(other.problems);
    }
}
