//! Tries the Windows zip and wheel under Wine, with real Windows loaders. `run.sh` runs it.

mod faults;
mod machine;
mod packages;
mod programs;
mod python;
mod refusals;
mod shells;
mod steering;
#[allow(dead_code, reason = "the suite for Linux uses the rest")]
#[path = "../support/mod.rs"]
mod support;
