//! What a probe does: it asks one driver for its devices, or the loader for its order.

use std::ffi::OsString;
use std::path::Path;

use opencl_target::device::{Driver, Listing, Problem, Severity};
use opencl_target::opencl::{DriverLibrary, Loader, NoPlatforms, Properties};
use opencl_target::os::already_loaded;
use opencl_target::printable::{printable, printable_error};
use opencl_target::query::VISIBLE_VARIABLE;
use serde::{Deserialize, Serialize};

use super::known::KnownDriver;
use crate::linux::{is_library_for_us, open_library, set_variable};

#[derive(Serialize, Deserialize)]
pub struct Offer {
    /// The file that the driver's name led to.
    pub library: OsString,
    pub listings: Vec<Listing>,
}

pub fn ask_driver(driver: &Driver) -> Result<Offer, Problem> {
    let (library, path) = open_library(&driver.library).map_err(|error| {
        let error = printable_error(&error);
        let severity =
            if is_left_over(driver, &error) { Severity::Leftover } else { Severity::Failure };
        Problem::new(severity, format!("cannot load {error}"))
    })?;
    let idle_code = KnownDriver::of(driver).map(|known| known.idle_code);
    let platforms = match DriverLibrary::new(library).and_then(DriverLibrary::platforms) {
        Err(NoPlatforms::Failed(error)) if Some(error.code) == idle_code => Vec::new(),
        platforms => platforms.map_err(|it| Problem::new(Severity::Failure, it.to_string()))?,
    };
    if platforms.is_empty() {
        return Err(Problem::new(Severity::Idle, "the driver offers no platform"));
    }
    Ok(Offer { library: path.into(), listings: Listing::read_driver(&platforms) })
}

/// Whether the library is missing or for another architecture, rather than broken.
fn is_left_over(driver: &Driver, load_error: &str) -> bool {
    let path = Path::new(&driver.library);
    if driver.library.as_encoded_bytes().contains(&b'/') {
        return path.try_exists().is_ok_and(|exists| !exists)
            || is_library_for_us(path) == Some(false);
    }
    // Only the dynamic linker knows where it looked, and it gives no code. Had it found a usable
    // file, its message would start with that file's path, or with a missing dependency's name.
    load_error.starts_with(&(printable(&path.to_string_lossy()) + ": "))
}

/// One entry of the loader's list of platforms.
#[derive(Serialize, Deserialize)]
pub struct LoadedPlatform {
    /// The index of its driver, and its own index among that driver's platforms.
    pub origin: Option<(usize, usize)>,
    pub available_devices: usize,
}

pub fn ask_loader(drivers: &[&Driver]) -> Result<Vec<LoadedPlatform>, String> {
    // Our layer's target is applied later, to what the drivers themselves offer.
    set_variable(VISIBLE_VARIABLE, None);
    let api = &Loader::get().ok_or("could not be opened")?.api;
    let ids = api.platforms().map_err(|code| format!("gave {code} from clGetPlatformIDs"))?;
    let platforms_of = |driver: &&Driver| {
        DriverLibrary::new(already_loaded(&driver.library)?).and_then(DriverLibrary::platforms).ok()
    };
    let owned: Vec<_> = drivers.iter().map(platforms_of).collect();
    let loaded = ids.into_iter().map(|id| {
        let origin = owned.iter().enumerate().find_map(|(driver, platforms)| {
            Some((driver, platforms.as_ref()?.iter().position(|platform| platform.id == id)?))
        });
        let is_available = |&it: &_| api.device(it).number(cl_sys::CL_DEVICE_AVAILABLE) != Ok(0);
        let devices = Listing::handles(api, id).unwrap_or_default().into_iter();
        LoadedPlatform { origin, available_devices: devices.filter(is_available).count() }
    });
    Ok(loaded.collect())
}
