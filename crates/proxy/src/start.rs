//! Loads the chosen drivers, and finds the chosen devices in them.

use cl_sys::{CL_DEVICE_TYPE_DEFAULT, cl_device_type};
use opencl_target_core::chosen::{CHOSEN_VARIABLE, Chosen};
use opencl_target_core::device::{Device, Driver, Inventory, Listing, Version};
use opencl_target_core::filter::view::{View, VisiblePlatform};
use opencl_target_core::opencl::{DriverLibrary, DriverPlatform};
use opencl_target_core::os;
use opencl_target_core::printable::{printable, printable_error};

/// What the proxy knows beside its view.
pub struct Loaded {
    pub presented_type: Option<cl_device_type>,
    /// One for each platform of the view.
    pub platforms: Vec<ProxiedPlatform>,
}

pub struct ProxiedPlatform {
    pub driver: DriverPlatform,
    /// False if the driver by itself shows exactly the chosen devices, so that nothing has to be
    /// hidden.
    pub needs_hooks: bool,
}

/// The error says why no device is visible.
pub fn load() -> Result<(View, Loaded), String> {
    if cfg!(all(windows, target_arch = "x86")) {
        return Err("a 32-bit program cannot use the 64-bit driver that was chosen".into());
    }
    let value = std::env::var_os(CHOSEN_VARIABLE).ok_or(
        "it is not set, though OCL_ICD_VENDORS or OCL_ICD_FILENAMES names the proxy driver. \
         Whatever cleared it has to pass it on too",
    )?;
    let chosen = Chosen::parse(value.as_encoded_bytes())
        .ok_or("this release of opencl-target did not set it; choose again")?;
    #[cfg(target_os = "linux")]
    crate::claim::hold_for_good(&chosen)?;
    let (platforms, inventory) = open_drivers(&chosen)?;
    let devices = inventory.devices();
    let indexes = chosen.find(devices).map_err(|reason| {
        inventory.failures().next().map_or(reason.into(), |failure| failure.to_string())
    })?;

    let mut view = View::default();
    let mut loaded = Loaded { presented_type: chosen.presented_type, platforms: Vec::new() };
    for device in indexes.into_iter().map(|index| &devices[index]) {
        let driver = platforms[device.platform.number];
        let has_opencl_1_2 = device.platform.opencl >= Some(Version::new(1, 2));
        view.add(device, chosen.presented_type.unwrap_or(device.reported.type_bits), || {
            loaded.platforms.push(ProxiedPlatform { driver, needs_hooks: true });
            driver.functions(has_opencl_1_2)
        });
    }
    if let ([visible], [only], None) =
        (&view.platforms[..], &mut loaded.platforms[..], chosen.presented_type)
    {
        only.needs_hooks = !is_drivers_own_view(visible, &only.driver, devices);
    }
    Ok((view, loaded))
}

/// Gives every platform of the chosen drivers, in the order in which the inventory numbers them.
fn open_drivers(chosen: &Chosen) -> Result<(Vec<DriverPlatform>, Inventory), String> {
    let (mut platforms, mut listings) = (Vec::new(), Vec::new());
    for library in chosen.libraries() {
        let name = printable(&library.to_string_lossy());
        // SAFETY: without us, the program's loader would load this driver.
        let opened = unsafe { os::open_driver(library) }
            .map_err(|error| format!("cannot load {name}: {}", printable_error(&error)))?;
        let offered = DriverLibrary::new(opened).and_then(DriverLibrary::platforms);
        let offered = offered.map_err(|error| format!("{name}: {error}"))?;
        for (place, DriverPlatform { api, id, .. }) in offered.iter().enumerate() {
            let mut listing = Listing::read_without_speed(api, *id, Listing::handles(api, *id));
            listing.platform.driver = Some(Driver::from_library(library));
            listing.platform.number = listings.len();
            listing.platform.place_in_driver = place;
            listings.push(listing);
        }
        platforms.extend(offered);
    }
    Ok((platforms, Inventory::new(listings, Vec::new())))
}

/// Whether the driver by itself gives these devices in this order, and the first as its default.
fn is_drivers_own_view(visible: &VisiblePlatform, driver: &DriverPlatform, all: &[Device]) -> bool {
    let shown = visible.devices.iter().map(|&(handle, _)| (Some(handle), false));
    all.iter().map(|device| (device.handle, device.unlisted)).eq(shown)
        && driver.api.devices(driver.id, CL_DEVICE_TYPE_DEFAULT)
            == visible.devices(CL_DEVICE_TYPE_DEFAULT)
}
