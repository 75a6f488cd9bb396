//! The proxy driver: the only OpenCL driver that a steered program's loader is told of.
//!
//! The proxy loads the chosen drivers, hands the loader their own platforms, and hooks their
//! dispatch tables to hide the other devices. It is a library of its own because a driver's one
//! export, `clGetExtensionFunctionAddress`, would capture the calls of any program that linked it.
#![cfg(not(target_os = "macos"))]

mod backstop;
#[cfg(target_os = "linux")]
mod claim;
#[allow(unsafe_code)]
mod entries;
#[allow(unsafe_code)]
mod patch;
#[allow(unsafe_code)]
mod start;

opencl_target_core::export_layer!(backstop::Backstop);
