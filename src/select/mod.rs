//! The Rust API: a target applied to this process's devices. Drivers are asked as little as
//! possible.

mod api;
mod error;
mod handle;
mod machine;
mod process;

pub use api::{Search, search, select, select_all};
pub use error::{Error, NoMatch};
pub use handle::{DeviceHandle, Facts};
pub use machine::Machine;
pub use process::inventory;
