//! `run` and `env`: ask the drivers, choose, and point the program's loader at the proxy driver.

mod choose;
#[cfg(target_os = "linux")]
mod ended_job;
mod env;
#[cfg(target_os = "linux")]
mod hold_ups;
mod ranks;
#[cfg(target_os = "linux")]
mod reserve;
mod run;
mod saved;
mod settings;
mod switches;
mod wrappers;

pub use env::{env, fail_env};
pub use run::run;
