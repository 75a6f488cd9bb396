//! A selected device. A handle is only two pointers, so that selecting stays cheap, and its facts
//! are read when the caller asks for them.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use opencl_target_core::device::{Device, Kind, Platform, Problem, Text, Version};
use opencl_target_core::opencl::{Api, Code, DeviceId, Loader, PlatformId};

use super::error::Error;
use super::process::inventory;

/// A device of this process. It displays as one line: name, type, platform, version and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceHandle {
    pub(crate) platform: PlatformId,
    pub(crate) device: DeviceId,
}

/// What a driver says of a device. `None` stands for what it does not answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Facts {
    /// `CL_DEVICE_NAME`, trimmed.
    pub name: String,
    /// The product's name, from AMD's drivers, whose device name is only a chip's code.
    pub board_name: Option<String>,
    /// `CL_DEVICE_VENDOR`.
    pub vendor: Option<String>,
    /// `CL_PLATFORM_NAME`.
    pub platform: Option<String>,
    /// `CL_DEVICE_VERSION`.
    pub version: Option<String>,
    /// `CL_DRIVER_VERSION`.
    pub driver: Option<String>,
    /// The version that is safe to use: the lower of the device's and its platform's.
    pub opencl: Option<Version>,
    /// What the `type` key takes it for.
    pub kind: Kind,
    /// Global memory, in bytes.
    pub memory: Option<u64>,
    /// Compute units.
    pub units: Option<u32>,
    /// An estimate of a GPU's single-precision speed, by which queries rank it.
    pub gflops: Option<u32>,
    /// Extension names, in lower case.
    pub extensions: Vec<String>,
    /// The UUID, with dashes.
    pub uuid: Option<String>,
    /// The PCI address, with its domain where that is known.
    pub pci: Option<String>,
    /// `CL_DEVICE_AVAILABLE`.
    pub available: bool,
}

impl DeviceHandle {
    /// Takes a `cl_device_id` that you got elsewhere. Gives `None` for NULL, or if its driver
    /// names no platform for it.
    ///
    /// # Safety
    /// `device` is NULL, or a device that stays valid while the result is in use.
    #[allow(unsafe_code)]
    pub unsafe fn from_raw(device: *mut c_void) -> Option<Self> {
        // SAFETY: the caller's promise.
        let device = unsafe { DeviceId::new(device) }?;
        Some(Self { platform: Loader::get()?.api.platform_of(device)?, device })
    }

    /// The `cl_device_id`, for `opencl3::device::Device::new` or ocl's `DeviceId::from_raw`. It
    /// is the driver's own, and needs no release.
    pub fn raw(&self) -> *mut c_void {
        self.device.raw()
    }

    /// The `cl_platform_id`.
    pub fn raw_platform(&self) -> *mut c_void {
        self.platform.raw()
    }

    /// Asks the driver for the device's facts.
    pub fn facts(&self) -> Result<Facts, Error> {
        let device = self.read();
        let of_platform = device.platform.failure.as_ref();
        let problem = (device.failure.map(|code| Problem::failed_device(&device, code)))
            .or_else(|| Some(Problem::failed_platform(&device.platform, of_platform?)));
        if let Some(Problem { code, message, .. }) = problem {
            return Err(Error::Driver { code: code.unwrap_or(Code::INVALID_DEVICE).0, message });
        }
        let known = |text: &Text| text.known().map(String::from);
        Ok(Facts {
            name: device.reported.name.as_str().to_owned(),
            board_name: known(&device.reported.board_name),
            vendor: known(&device.reported.vendor_name),
            platform: known(&device.platform.name),
            version: known(&device.reported.version),
            driver: known(&device.reported.driver_version),
            opencl: device.opencl,
            kind: device.kind,
            memory: device.reported.memory,
            units: device.reported.units,
            gflops: self.in_inventory(|device| device.gflops),
            extensions: device.reported.extensions.split_whitespace().map(String::from).collect(),
            uuid: device.reported.uuid.map(|uuid| uuid.to_string()),
            pci: device.reported.pci.map(|address| format!("{address:#}")),
            available: device.reported.available,
        })
    }

    /// A target that selects this device in later processes, for saving in settings. If the
    /// device is gone by then, it selects nothing rather than another.
    ///
    /// Gives `None` for a sub-device, and for a device whose driver fails to describe it.
    pub fn identify(&self) -> Option<String> {
        self.in_inventory(Device::identify)
    }

    fn in_inventory<T>(&self, read: impl FnOnce(&Device) -> Option<T>) -> Option<T> {
        let inventory = inventory().ok()?;
        read(inventory.devices().iter().find(|device| device.handle == Some(self.device))?)
    }

    #[cfg(feature = "c-api")]
    pub(crate) fn usable_version(&self) -> Option<Version> {
        opencl_target_core::device::usable_version(
            &api().platform(self.platform),
            &api().device(self.device),
        )
    }

    fn read(&self) -> Device {
        let platform = Platform::read(&api().platform(self.platform));
        let device = Device::read(&api().device(self.device), &platform);
        Device { platform: Arc::new(platform), ..device }
    }
}

fn api() -> &'static Api {
    &Loader::get().expect("a handle comes from a loader, which is never closed").api
}

impl fmt::Display for DeviceHandle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // Telling identical devices apart needs the whole inventory. A sub-device is not in the
        // inventory, so it is described by itself.
        let line = self.in_inventory(|device| Some(device.describe()));
        out.write_str(&line.unwrap_or_else(|| self.read().describe()))
    }
}
