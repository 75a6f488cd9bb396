//! From a selection to a context, and from source to a program.

mod build;
mod gl;

pub use build::build;
pub use gl::gl_context;

use crate::opencl::{Api, CallError, Code, Context, ContextProperties, DeviceId, Properties};
use crate::printable::brief;
use crate::select::Found;

/// The code for the caller, and the reason for its user.
pub struct Failure {
    pub code: Code,
    /// Bytes, since a compiler's log is passed on as it came.
    pub reason: Vec<u8>,
}

impl Failure {
    pub fn new(code: Code, reason: impl Into<Vec<u8>>) -> Self {
        Self { code, reason: reason.into() }
    }
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        Self::new(error.code, error.to_string())
    }
}

pub fn context(found: Found) -> Result<Context, Failure> {
    Context::create(&ContextProperties::new(found.platform), found.device)
        .map_err(|error| Failure::new(error.code, format!("{}: {error}", name_of(found.device))))
}

fn name_of(device: DeviceId) -> String {
    match Api::LOADER.device(device).text(cl_sys::CL_DEVICE_NAME) {
        Ok(name) => brief(name.trim_ascii()),
        Err(_) => "unnamed device".to_owned(),
    }
}
