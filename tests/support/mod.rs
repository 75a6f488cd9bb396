//! What the tests and the benchmarks share.

pub mod fake;
pub mod peers;
pub mod sandbox;
pub mod toolchain;
