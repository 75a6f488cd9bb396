//! The Rust API: a target applied to this process's devices. The C functions are a thin layer over
//! this module, so both languages always select the same device.

mod api;
mod error;
mod handle;
mod process;
mod selection;

#[cfg(feature = "c-api")]
pub use api::{Search, search};
pub use api::{select, select_all};
pub use error::{Error, NoMatch};
pub use handle::{DeviceHandle, Facts};
#[cfg(feature = "c-api")]
pub use process::inventory;
pub use selection::{Problem, Selection};
