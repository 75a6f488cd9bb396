//! The platforms and devices that a program may see.
#![deny(unsafe_code)]

use std::collections::BTreeMap;

use cl_sys::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_DEFAULT, cl_device_type, cl_platform_id};

use crate::guard::tell;
use crate::opencl::{Api, Code, DeviceId, PlatformId, Properties};
use crate::pin::{self, Pin};
use crate::query::{Target, explain_no_match};
use crate::select::{Extent, Machine, SearchError, Selection};

#[derive(Default)]
pub struct View {
    /// In the order of their best match.
    pub platforms: Vec<VisiblePlatform>,
}

pub struct VisiblePlatform {
    pub id: PlatformId,
    devices: Vec<(DeviceId, cl_device_type)>,
}

impl View {
    /// The error says why no device is visible.
    pub fn of(api: Api, target: &[u8]) -> Result<Self, String> {
        let mut machine = Machine::new(api);
        let selection = match pin::parse(target) {
            Some(pins) => pinned(&mut machine, &pins)?,
            None => matching(&mut machine, target)?,
        };

        let mut view = Self::default();
        for found in selection.found {
            let types = api.device(found.device).wide_number(cl_sys::CL_DEVICE_TYPE);
            let device = (found.device, types.unwrap_or(0));
            match view.platforms.iter_mut().find(|platform| platform.id == found.platform) {
                Some(platform) => platform.devices.push(device),
                None => view
                    .platforms
                    .push(VisiblePlatform { id: found.platform, devices: vec![device] }),
            }
        }
        Ok(view)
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
    pub fn devices_for_context(
        &self,
        platform: cl_platform_id,
        types: cl_device_type,
    ) -> Result<(PlatformId, Vec<DeviceId>), Code> {
        let named = self.platform(platform)?;
        let mut others = self.platforms.iter().filter(|_| platform.is_null());
        let platform = others.find(|other| other.devices(types).is_ok()).unwrap_or(named);
        Ok((platform.id, platform.devices(types)?))
    }

    pub fn shows(&self, device: DeviceId) -> bool {
        let mut devices = self.platforms.iter().flat_map(|platform| &platform.devices);
        devices.any(|&(visible, _)| visible == device)
    }
}

impl VisiblePlatform {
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

fn reason(error: impl Into<SearchError>) -> String {
    error.into().to_string()
}

fn matching(machine: &mut Machine, text: &[u8]) -> Result<Selection, String> {
    let target = Target::read(text).map_err(reason)?;
    let selection = machine.select(&target, Extent::All).map_err(reason)?;
    warn_of_trouble(&selection);
    if selection.found.is_empty() {
        return Err(explain_no_match(text, &target, &machine.scan().map_err(reason)?.inventory));
    }
    Ok(selection)
}

fn pinned(machine: &mut Machine, wanted: &[Pin]) -> Result<Selection, String> {
    let scan = machine.scan().map_err(reason)?;
    let mut place_of = BTreeMap::new();
    for (place, pin) in pin::pins(&scan).into_iter().enumerate() {
        place_of.insert(pin, place);
    }
    let selection = scan.selection(wanted.iter().filter_map(|pin| place_of.get(pin).copied()));
    warn_of_trouble(&selection);
    if selection.found.len() < wanted.len() {
        return Err("a device that opencl-target chose is no longer there; choose again".into());
    }
    Ok(selection)
}

fn warn_of_trouble(selection: &Selection) {
    if let Some(trouble) = selection.trouble() {
        tell(format_args!("warning: passed over {trouble}"));
    }
}
