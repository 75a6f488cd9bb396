//! What differs between operating systems. Each system's module offers the same names, so the code
//! above needs no conditions.

#[cfg(not(target_os = "macos"))]
mod gl_binding;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
#[cfg(unix)]
mod unix;

pub use system::*;
#[cfg(unix)]
pub use unix::*;

/// Only Linux says which cards differ in nothing but their PCI domain.
#[cfg(not(target_os = "linux"))]
pub fn cards_in_slot(_vendor: u32, _bus: u32, _device: u32) -> usize {
    0
}
