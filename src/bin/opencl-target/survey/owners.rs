//! Which driver owns which platform, found as the loader finds it: by asking each driver.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use opencl_target::opencl::{Api, Code, PlatformId};
use opencl_target::pin::pins;
use opencl_target::printable::printable;
use opencl_target::select::{Machine, Scan};

use super::drivers::Driver;
use super::{Problem, Source};
use crate::os;

#[derive(Default)]
pub struct Owners(Vec<Owner>);

struct Owner {
    library: OsString,
    api: Api,
    platforms: Vec<PlatformId>,
}

impl Owners {
    /// Adds to `problems` the drivers that a loader skips without a word.
    pub fn find(installed: Vec<Driver>, scan: &Scan, problems: &mut Vec<Problem>) -> Self {
        let mut owners = Self::default();
        let ignores_added = Api::loader_is_ocl_icd();
        let mut tried = Vec::new();
        for driver in installed {
            let is_ignored = ignores_added && driver.is_added();
            if let Ok(library) = driver.library
                && !is_ignored
                && !tried.contains(&library)
            {
                problems.extend(owners.add(&library).err());
                tried.push(library);
            }
        }
        // A loader may be built with a folder of its own, as conda's is.
        for &(platform, _) in &scan.platforms {
            if owners.library_of(platform).is_none()
                && let Some(library) = platform.library()
            {
                let _ = owners.add(library.as_os_str());
            }
        }
        owners
    }

    fn add(&mut self, name: &OsStr) -> Result<(), Problem> {
        let failure = |what| Problem::failure(Some(name.into()), what);
        let note = |what: &str| Problem::note(Some(name.into()), what.into());
        let loaded = os::open_library(name, false);
        let was_loaded = loaded.is_ok();
        let library = loaded
            .or_else(|_| os::open_library(name, true))
            .map_err(|error| failure(format!("cannot load {}", printable(&error))))?;
        match Api::of_driver(library) {
            Ok((api, platforms)) if was_loaded => {
                self.0.push(Owner { library: name.into(), api, platforms });
                Ok(())
            }
            Ok(_) => Err(note("the loader does not use this driver")),
            // The second is what NVIDIA's driver says when it sees no card.
            Err(Code::PLATFORM_NOT_FOUND | Code::DEVICE_NOT_FOUND) => {
                Err(note("the driver offers no platform"))
            }
            Err(Code::INVALID_OPERATION) => {
                Err(failure("its library is not an OpenCL driver".into()))
            }
            Err(code) => Err(failure(code.during("clIcdGetPlatformIDsKHR").to_string())),
        }
    }

    pub fn library_of(&self, platform: PlatformId) -> Option<OsString> {
        let owner = self.0.iter().find(|owner| owner.platforms.contains(&platform))?;
        Some(owner.library.clone())
    }

    /// Pins come from the drivers themselves: that is what the layer will see, whatever an
    /// outer `run` hides from us now.
    pub fn sources(&self, scan: &Scan) -> Vec<Option<Source>> {
        let mut sources = BTreeMap::new();
        for owner in &self.0 {
            let Ok(own) = Machine::new(owner.api).scan() else { continue };
            for (found, pin) in own.handles.iter().zip(pins(&own)) {
                let source = Source {
                    library: owner.library.clone(),
                    pin,
                    driver_devices: own.handles.len(),
                };
                sources.entry((found.platform, found.device)).or_insert(source);
            }
        }
        scan.handles
            .iter()
            .map(|found| sources.get(&(found.platform, found.device)).cloned())
            .collect()
    }
}
