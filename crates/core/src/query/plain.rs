//! Plain targets: text to find, byte for byte, in a device's version. This is the header-only
//! library's rule, and must keep selecting the device that it selected.

use memchr::memmem::Finder;

use super::selection::{Extent, Selection};
use crate::device::{Device, Problem};

pub struct Plain<'a>(Box<Finder<'a>>);

/// A device as a driver lists it. The library asks for its version only when that is needed.
pub trait Listed {
    fn version(&self) -> Result<&[u8], Box<Problem>>;
}

impl Listed for (usize, &Device) {
    fn version(&self) -> Result<&[u8], Box<Problem>> {
        match self.1.reported.version_refusal {
            Some(code) => Err(Problem::failed_device(self.1, code).into()),
            None => Ok(&self.1.reported.version_bytes),
        }
    }
}

pub fn is_plain(text: &[u8]) -> bool {
    memchr::memchr3(b'=', b'<', b'>', text).is_none()
}

impl<'a> Plain<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self(Box::new(Finder::new(text)))
    }

    pub(super) fn into_owned(self) -> Plain<'static> {
        Plain(Box::new(self.0.into_owned()))
    }

    pub fn text(&self) -> &[u8] {
        self.0.needle()
    }

    /// The empty target matches without the version, so a driver is not asked for it.
    pub(super) fn matches(&self, device: &impl Listed) -> Result<bool, Box<Problem>> {
        Ok(self.text().is_empty() || self.0.find(device.version()?).is_some())
    }

    /// Selects from devices in the loader's order. It stops at the last match that it needs, so
    /// later drivers are never asked.
    pub fn select<D: Listed>(
        &self,
        listed: impl Iterator<Item = Result<D, Box<Problem>>>,
        extent: Extent,
    ) -> Selection<D> {
        let mut selection = Selection::new(Vec::new(), Vec::new());
        for device in listed {
            match device.and_then(|device| Ok(self.matches(&device)?.then_some(device))) {
                Ok(device) => selection.devices.extend(device),
                Err(problem) if selection.failures.last() == Some(&problem) => {}
                Err(problem) => selection.failures.push(*problem),
            }
            if selection.devices.len() == extent.limit(None) {
                break;
            }
        }
        selection
    }
}
