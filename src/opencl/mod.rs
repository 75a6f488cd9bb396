//! The only code that calls OpenCL.

mod api;
mod code;
mod dispatch;
mod handle;
mod info;
mod objects;
mod sharing;

pub use api::Api;
pub use code::{CallError, Code};
pub use dispatch::{ContextNotify, Dispatch};
pub use handle::{DeviceId, PlatformId};
pub use info::{Properties, list, reply};
pub use objects::{Context, ContextProperties, Program};
pub use sharing::{GetGlContextInfo, gl_devices, gl_driving_device};
