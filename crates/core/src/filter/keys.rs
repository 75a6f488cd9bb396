//! Tells the library the keys of the devices that a filter shows, so that an id means the same
//! device behind the filter as before it.

use std::ffi::{CString, c_char};
use std::ptr::null;

use cl_sys::cl_device_id;

use crate::device::Device;
use crate::guard::guard;
use crate::opencl::DeviceId;
use crate::printable::joined;
use crate::process_lock::ProcessLock;

/// Handles are the drivers' own, so one list serves every loader. Nothing is ever removed.
static KEYS: ProcessLock<Vec<(DeviceId, CString)>> = ProcessLock::new(Vec::new());

pub fn publish(handle: DeviceId, device: &Device) {
    let keys = joined(device.identity.all_keys(), " ");
    KEYS.lock().push((handle, CString::new(keys).expect("a key holds no NUL")));
}

/// The function that [`KEYS_FUNCTION`](crate::device::KEYS_FUNCTION) names.
pub extern "system" fn get_keys(device: cl_device_id) -> *const c_char {
    let find = || {
        let keys = KEYS.lock();
        keys.iter().find(|(handle, _)| handle.raw() == device).map_or(null(), |it| it.1.as_ptr())
    };
    guard(find, |_| null())
}
