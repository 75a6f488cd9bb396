//! Safe wrappers around the OpenCL calls that we make: through the loader, through the next layer,
//! or straight to one driver. The only other code that calls OpenCL is in the filters' hooks, which
//! pass a program's own calls on.

mod api;
mod code;
mod dispatch;
mod driver;
mod entry_names;
mod handle;
mod info;
mod loader;
mod objects;
mod sharing;

pub use api::Api;
pub use code::{CallError, Code};
pub use dispatch::{ContextNotify, Dispatch, GetAddressForPlatform};
pub use driver::{DriverLibrary, DriverPlatform, NoPlatforms};
pub use handle::{DeviceId, PlatformId};
pub use info::{Properties, list, put, reply, reply_info};
pub use loader::Loader;
pub use objects::{Context, ContextProperties, GlContext, Program};
pub use sharing::{gl_devices, gl_driving_device};
