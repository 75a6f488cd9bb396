//! Finds the machine's devices without trusting any driver to behave.

#[cfg(target_os = "linux")]
pub mod drivers;
mod probed;
pub mod timeout;

pub use probed::Probed;
