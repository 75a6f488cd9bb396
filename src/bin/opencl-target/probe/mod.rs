//! Finds the machine's devices without trusting any driver to behave.

#[cfg(target_os = "linux")]
mod drivers;
mod probed;
mod timeout;

#[cfg(not(target_os = "linux"))]
pub use crate::other_systems::everything;
#[cfg(target_os = "linux")]
pub use drivers::*;
pub use probed::Probed;
#[cfg(not(target_os = "linux"))]
pub use timeout::{hung, timeout};
