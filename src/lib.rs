//! Say which OpenCL device a program runs on, with one string.
//!
//! ```
//! # fn main() -> Result<(), opencl_target::Error> {
//! let selection = opencl_target::select("type=gpu, memory>=6GB | type=cpu")?;
//! for problem in selection.passed_over() {
//!     eprintln!("warning: {problem}");
//! }
//! let device = selection.device();
//! println!("{} has {:?} bytes", device, device.facts()?.memory);
//!
//! // A target to save, which selects this device again in a later run.
//! let saved = device.identify().unwrap();
//! assert_eq!(opencl_target::select(&saved)?.device(), device);
//! # Ok(())
//! # }
//! ```
//!
//! [`DeviceHandle::raw`] hands the device to opencl3 or ocl. The language of targets is described
//! in `docs/targets.md`.
//!
//! Depend on this crate with `default-features = false`. The default features build the
//! `opencl-target` command, and export the C functions and the OpenCL layer.
//!
//! Every function may be called from any thread. The OpenCL loader is found at run time. The
//! crate changes no environment, starts no thread or process, and writes no file.
#![warn(missing_docs)]
// The shared libraries each use a part of the inner code, and the Rust API a smaller one.
#![cfg_attr(
    not(all(feature = "c-api", feature = "layer", not(feature = "proxy"))),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "c-api")]
#[allow(unsafe_code)]
mod capi;
#[cfg(feature = "c-api")]
mod context;
mod diagnostic;
mod guard;
mod process_lock;
mod select;

/// Makes the manual's Rust example a doc test.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust-and-python.md")]
struct Manual;

// These are public only for the command and the tests, and may change in any release.
#[doc(hidden)]
pub mod chosen;
#[cfg(target_os = "linux")]
#[doc(hidden)]
pub mod claim;
#[doc(hidden)]
pub mod device;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod filter;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod opencl;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod os;
#[doc(hidden)]
pub mod printable;
#[doc(hidden)]
pub mod query;

#[doc(inline)]
pub use device::{Kind, Problem, Version};
#[doc(inline)]
pub use query::{BadTarget, Selection};
#[doc(hidden)]
pub use select::inventory;
pub use select::{DeviceHandle, Error, Facts, NoMatch, select, select_all};
