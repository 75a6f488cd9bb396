//! Creates a context on a selected device, and names that device if the driver refuses.

use opencl_target_core::opencl::{
    CallError, Code, Context, ContextProperties, DeviceId, Loader, Properties,
};
use opencl_target_core::printable::brief;

use crate::select::DeviceHandle;

/// The status for a C caller, and the reason for its user.
pub struct StatusError {
    pub code: Code,
    /// Bytes, since a compiler's log is passed on as it came.
    pub reason: Vec<u8>,
}

impl StatusError {
    pub fn new(code: Code, reason: impl Into<Vec<u8>>) -> Self {
        Self { code, reason: reason.into() }
    }
}

impl From<CallError> for StatusError {
    fn from(error: CallError) -> Self {
        Self::new(error.code, error.to_string())
    }
}

pub fn context(handle: DeviceHandle) -> Result<Context, StatusError> {
    Context::create(&ContextProperties::new(handle.platform), handle.device).map_err(|error| {
        StatusError::new(error.code, format!("{}: {error}", name_of(handle.device)))
    })
}

pub(super) fn name_of(device: DeviceId) -> String {
    let name = Loader::get()
        .and_then(|loader| loader.api.device(device).text(cl_sys::CL_DEVICE_NAME).ok());
    name.map_or_else(|| "unnamed device".to_owned(), |name| brief(name.trim_ascii()))
}
