//! The steps that follow a selection in most C programs: creating a context, and building a program
//! in it. Rust programs use opencl3 or ocl for these, so only the C functions call this module.

mod build;
mod create;
mod gl;

pub use build::build;
pub use create::{StatusError, context};
pub use gl::gl_context;
