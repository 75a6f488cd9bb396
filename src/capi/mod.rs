//! The exported C functions. Each one converts its arguments, calls safe Rust, and converts the
//! result.
//!
//! Their doc comments become the header, so each states the caller's duties in C's terms rather
//! than in a safety section. The header follows the order of the modules below, and the blank lines
//! between them keep rustfmt from sorting them.
#![allow(clippy::missing_safety_doc)]

mod original;

mod find;

mod facts;

mod context;

mod convert;
pub(crate) mod last;
