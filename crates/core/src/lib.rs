//! What the library, the proxy driver and the command share. Nothing here is a stable API.
//!
//! The modules are layers. Each imports only from those that are listed before it, so data flows
//! one way: from a driver, to facts, to a selection, to a caller.

// Small tools that know nothing of OpenCL.
pub mod guard;
pub mod printable;
pub mod process_lock;

// The operating system.
#[allow(unsafe_code)]
pub mod os;

// Messages on stderr.
pub mod diagnostic;

// Calls to loaders and drivers.
#[allow(unsafe_code)]
pub mod opencl;

// Facts about devices, as plain data.
pub mod device;

// Targets.
pub mod query;

// A target applied to the devices of this process.
pub mod machine;

// Hiding devices from a program.
#[allow(unsafe_code)]
pub mod filter;

// What `run` tells the proxy driver.
pub mod chosen;

// Jobs' claims on cards.
#[cfg(target_os = "linux")]
pub mod claim;
