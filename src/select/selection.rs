//! What a successful selection gives its caller.

use std::fmt;

use opencl_target_core::device;

/// The devices that a target selects, and what failed on the way to them.
#[derive(Clone, Debug)]
pub struct Selection<D> {
    devices: Vec<D>,
    passed_over: Vec<Problem>,
}

/// A driver or device that could not be considered. Its text says which, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem(device::Problem);

impl<D> Selection<D> {
    /// `devices` must not be empty.
    pub(super) fn new(devices: Vec<D>, failures: Vec<device::Problem>) -> Self {
        Self { devices, passed_over: failures.into_iter().map(Problem).collect() }
    }

    /// The best of the selected devices.
    pub fn device(&self) -> &D {
        &self.devices[0]
    }

    /// The selected devices, best first. There is at least one.
    pub fn devices(&self) -> &[D] {
        &self.devices
    }

    /// The drivers and devices that failed. Any of them may have been a better match, so tell
    /// your user.
    pub fn passed_over(&self) -> &[Problem] {
        &self.passed_over
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}
