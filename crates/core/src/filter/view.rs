//! The platforms and devices that a program may see.
//!
//! A view fails closed: whatever goes wrong while it is made, the program sees no device rather
//! than every device.
#![deny(unsafe_code)]

use std::cell::Cell;

use cl_sys::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_DEFAULT, cl_device_type, cl_platform_id};
use once_cell::race::OnceBox;

use super::keys;
use crate::device::Device;
use crate::diagnostic::tell;
use crate::guard::guard;
use crate::opencl::{Code, DeviceId, Dispatch, PlatformId};
use crate::process_lock::ProcessLock;

#[derive(Default)]
pub struct View {
    /// In the order of their best match.
    pub platforms: Vec<VisiblePlatform>,
}

pub static NOTHING: View = View { platforms: Vec::new() };

pub struct VisiblePlatform {
    pub id: PlatformId,
    /// Where calls go on to: the next layer, or the driver's own functions.
    pub next: Dispatch,
    /// Best first, each with the type that it is found by.
    pub devices: Vec<(DeviceId, cl_device_type)>,
}

/// A view that is made at the program's first call.
#[derive(Default)]
pub struct LazyView(OnceBox<View>);

impl LazyView {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// Gives the view, calling `make` the first time. If that fails, the reason goes to stderr and
    /// the view is empty.
    ///
    /// A driver may call back into the loader while `make` is asking it. That inner call gets
    /// `None`, since waiting for the view would deadlock.
    pub fn get(
        &self,
        variable: &str,
        make: impl FnOnce() -> Result<View, String>,
    ) -> Option<&View> {
        // Shared by all loaders, since they share drivers, and PoCL's start is not thread-safe.
        static MAKING: ProcessLock<()> = ProcessLock::new(());
        thread_local!(static IS_MAKING: Cell<bool> = const { Cell::new(false) });

        if let Some(view) = self.0.get() {
            return Some(view);
        }
        if IS_MAKING.replace(true) {
            return None;
        }
        let _one_at_a_time = MAKING.lock();
        let view = self.0.get_or_init(|| {
            Box::new(guard(make, Err).unwrap_or_else(|reason| View::nothing(variable, &reason)))
        });
        IS_MAKING.set(false);
        Some(view)
    }
}

impl View {
    pub fn nothing(variable: &str, reason: &str) -> Self {
        tell(format_args!("{variable} hides every device: {reason}"));
        Self::default()
    }

    /// Shows a device that was read in this process, as one of these types.
    pub fn add(&mut self, device: &Device, types: cl_device_type, next: impl FnOnce() -> Dispatch) {
        let handles = device.platform.handle.zip(device.handle);
        let (id, handle) = handles.expect("it was read in this process");
        keys::publish(handle, device);
        match self.platforms.iter_mut().find(|platform| platform.id == id) {
            Some(platform) => platform.devices.push((handle, types)),
            None => self.platforms.push(VisiblePlatform {
                id,
                next: next(),
                devices: vec![(handle, types)],
            }),
        }
    }

    /// NULL means the first visible platform, not the loader's default.
    pub fn platform(&self, handle: cl_platform_id) -> Result<&VisiblePlatform, Code> {
        self.platforms
            .iter()
            .find(|platform| handle.is_null() || platform.id.raw() == handle)
            .ok_or(Code::INVALID_PLATFORM)
    }

    /// What `clCreateContextFromType` should use. With no platform named, it is the first
    /// that has such devices.
    pub fn platform_for_context(
        &self,
        handle: cl_platform_id,
        types: cl_device_type,
    ) -> Result<&VisiblePlatform, Code> {
        let named = self.platform(handle)?;
        let mut others = self.platforms.iter().filter(|_| handle.is_null());
        Ok(others.find(|other| other.devices(types).is_ok()).unwrap_or(named))
    }
}

impl VisiblePlatform {
    pub fn shows(&self, device: DeviceId) -> bool {
        self.devices.iter().any(|&(visible, _)| visible == device)
    }

    /// The visible devices of these types. The default device is the best match.
    pub fn devices(&self, types: cl_device_type) -> Result<Vec<DeviceId>, Code> {
        const EVERY_TYPE_BIT: cl_device_type = 0b1_1111;
        // Some programs pass all 64 bits for CL_DEVICE_TYPE_ALL, and drivers accept it.
        let wants_all = types & CL_DEVICE_TYPE_ALL == CL_DEVICE_TYPE_ALL;
        if !wants_all && (types == 0 || types & !EVERY_TYPE_BIT != 0) {
            return Err(Code::INVALID_DEVICE_TYPE);
        }
        let mut devices = Vec::new();
        for (number, &(device, claimed)) in self.devices.iter().enumerate() {
            let default = if number == 0 { CL_DEVICE_TYPE_DEFAULT } else { 0 };
            if wants_all || (claimed & !CL_DEVICE_TYPE_DEFAULT | default) & types != 0 {
                devices.push(device);
            }
        }
        if devices.is_empty() { Err(Code::DEVICE_NOT_FOUND) } else { Ok(devices) }
    }
}
