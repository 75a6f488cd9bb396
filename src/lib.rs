//! Says which OpenCL device a program runs on.
//!
//! The product is the C interface in `include/opencl_target.h`, the OpenCL layer and the
//! `opencl-target` command. The Rust items here serve those and may change in any release.

#[allow(unsafe_code)]
mod capi;
mod context;
pub mod device;
mod guard;
#[allow(unsafe_code)]
mod layer;
#[allow(unsafe_code)]
pub mod opencl;
#[allow(unsafe_code)]
mod opengl;
pub mod pin;
pub mod printable;
pub mod query;
pub mod select;
