//! The exported C functions: convert, call, convert. Their doc comments become the header,
//! so each states the caller's duties in C's terms rather than in a safety section. The header
//! follows the order of the modules here, which the blank lines keep from being sorted.
#![allow(clippy::missing_safety_doc)]

mod original;

mod find;

mod facts;

mod context;

mod convert;
mod last;
