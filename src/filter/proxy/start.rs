//! Loads the chosen drivers, and finds the chosen devices in them.

use std::sync::Arc;

use cl_sys::{CL_DEVICE_TYPE_DEFAULT, cl_device_type};

use crate::device::{Device, Driver, Listing, Problem, Version};
use crate::filter::chosen::{CHOSEN_VARIABLE, Chosen};
use crate::filter::view::{View, VisiblePlatform};
use crate::opencl::{DriverLibrary, DriverPlatform};
use crate::os;
use crate::printable::{printable, printable_error};

/// What the proxy knows beside its view.
pub struct Loaded {
    pub presented_type: Option<cl_device_type>,
    /// One for each platform of the view.
    pub platforms: Vec<LoadedPlatform>,
}

pub struct LoadedPlatform {
    pub driver: DriverPlatform,
    /// If not, the driver already answers as the view would.
    pub needs_hooks: bool,
}

/// The error says why no device is visible.
pub fn load() -> Result<(View, Loaded), String> {
    let value =
        std::env::var_os(CHOSEN_VARIABLE).ok_or("it is not set, but the proxy driver is")?;
    let chosen = Chosen::parse(value.as_encoded_bytes())
        .ok_or("this release of opencl-target did not set it; choose again")?;
    let (mut platforms, mut devices, mut failure) = (Vec::new(), Vec::new(), None);
    for library in chosen.libraries() {
        let name = printable(&library.to_string_lossy());
        // SAFETY: without us, the program's loader would load this driver.
        let opened =
            unsafe { os::open_driver(library) }.map_err(|error| printable_error(&error))?;
        let offered = DriverLibrary::new(opened).and_then(DriverLibrary::platforms);
        let offered = offered.map_err(|error| format!("{name}: {error}"))?;
        for Listing { mut platform, devices: listed } in Listing::read_driver(&offered) {
            platform.driver = Some(Driver::from_library(library));
            let error = platform.failure.as_ref();
            failure = failure.or(error.map(|error| Problem::failed_platform(&platform, error)));
            let platform = Arc::new(platform);
            devices
                .extend(listed.into_iter().map(|it| Device { platform: platform.clone(), ..it }));
        }
        platforms.extend(offered);
    }
    let indexes = chosen.find(&devices).map_err(|reason| {
        let failed = |device: &Device| Some(Problem::failed_device(device, device.failure?));
        failure.or(devices.iter().find_map(failed)).map_or(reason.into(), |it| it.to_string())
    })?;

    let mut view = View::default();
    let mut loaded = Loaded { presented_type: chosen.presented_type, platforms: Vec::new() };
    for device in indexes.into_iter().map(|index| &devices[index]) {
        let driver = platforms.iter().find(|platform| Some(platform.id) == device.platform.handle);
        let (&driver, handle) = driver.zip(device.handle).expect("it was read in this process");
        let has_opencl_1_2 = device.platform.opencl >= Some(Version::new(1, 2));
        view.add(driver.id, (handle, chosen.presented_type.unwrap_or(device.type_bits)), || {
            loaded.platforms.push(LoadedPlatform { driver, needs_hooks: true });
            driver.functions(has_opencl_1_2)
        });
    }
    if let ([visible], [only], None) =
        (&view.platforms[..], &mut loaded.platforms[..], chosen.presented_type)
    {
        only.needs_hooks = !is_drivers_own_view(visible, &only.driver, &devices);
    }
    Ok((view, loaded))
}

/// Whether the driver by itself gives these devices in this order, and the first as its default.
fn is_drivers_own_view(visible: &VisiblePlatform, driver: &DriverPlatform, all: &[Device]) -> bool {
    let shown = visible.devices.iter().map(|&(handle, _)| (Some(handle), false));
    all.iter().map(|device| (device.handle, device.unlisted)).eq(shown)
        && driver.api.devices(driver.id, CL_DEVICE_TYPE_DEFAULT)
            == visible.devices(CL_DEVICE_TYPE_DEFAULT)
}
