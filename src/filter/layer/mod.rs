//! An OpenCL layer. In the library it shows a program only the matches of `OPENCL_TARGET_VISIBLE`,
//! and in the proxy only the chosen devices.

#[cfg(not(feature = "proxy"))]
mod by_target;
mod exports;
mod hooks;
mod instance;

#[cfg(not(feature = "proxy"))]
use by_target as rule;

#[cfg(feature = "proxy")]
use super::proxy::backstop as rule;
