//! `run` and `env`: ask the drivers, choose, and point the program's loader at the proxy driver.

mod choose;
mod env;
mod run;
mod saved;
mod settings;
mod shell;

pub use choose::Launch;
pub use env::{env, fail_env};
pub use run::run;
pub use shell::Shell;
