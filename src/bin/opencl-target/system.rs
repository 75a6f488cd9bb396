//! The parts of the command that each system has in its own way.

#[cfg(not(target_os = "linux"))]
pub use crate::other_systems::{claimed, env, everything, fail_env, run};
#[cfg(target_os = "linux")]
pub use crate::{
    claims::claimed,
    launch::{env, fail_env, run},
    probe::drivers::everything,
};
