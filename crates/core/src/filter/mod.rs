//! Hides devices from a program. A *filter* stands between the program and its drivers, and answers
//! the few calls that find devices from a [`view::View`]. There are two filters: the library as an
//! OpenCL layer, and the proxy driver. This module holds what they share.

pub mod calls;
mod keys;
pub mod layer;
pub mod view;
