//! From a selection to a context, and from source to a program.

mod build;
mod create;
mod gl;

pub use build::build;
pub use create::{StatusError, context};
pub use gl::gl_context;
