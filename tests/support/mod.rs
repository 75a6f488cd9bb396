//! What the tests and the benchmarks share.

pub mod checks;
pub mod computer;
pub mod fake;
pub mod jobs;
pub mod manual;
pub mod peers;
pub mod python;
pub mod sandbox;
pub mod toolchain;
