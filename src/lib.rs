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
//! The default features export the C functions (`c-api`) and the OpenCL layer (`layer`). If you
//! build a shared library, turn them off, or it will export those functions too.
//!
//! Every function may be called from any thread. The OpenCL loader is found at run time. The
//! crate changes no environment, starts no thread or process, and writes no file.
#![warn(missing_docs)]

#[cfg(feature = "c-api")]
#[allow(unsafe_code)]
mod capi;
#[cfg(feature = "c-api")]
mod context;
#[cfg(feature = "layer")]
mod layer;
#[cfg(feature = "python")]
#[allow(unsafe_code)]
mod python;
mod select;

/// Makes the manual's Rust example a doc test.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

#[doc(inline)]
pub use opencl_target_core::device::{Kind, Version};
#[doc(inline)]
pub use opencl_target_core::query::BadTarget;
pub use select::{DeviceHandle, Error, Facts, NoMatch, Problem, Selection, select, select_all};
