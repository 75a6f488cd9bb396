//! The proxy driver. A launched program's loader is told of no other driver. The proxy loads the
//! chosen ones, hands out their own platforms, and hooks their tables to hide the other devices.

pub mod backstop;
mod entries;
mod patch;
mod start;

pub use entries::view;
