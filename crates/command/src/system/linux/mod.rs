//! What the command needs of Linux. Claims and the keeper exist only here.

mod accounts;
mod child;
pub mod claims;
mod environments;
mod fork;
pub mod gpus;
pub mod host;
pub mod installed;
pub mod keeper;
mod library;
mod loader;
pub mod nodes;
mod process;
mod proxy_file;
mod sockets;
mod status;
mod trust;

pub use child::{Child, wait_for_news};
pub use claims::{holders, waiters};
pub use installed::installed;
pub use library::{check_can_steer, open_driver};
pub use loader::{LoaderFacts, inspect_library, loaders_ignore_variables};
#[cfg_attr(test, expect(unused_imports))]
pub use process::start;
pub use process::{locate_program, parent_name, run_program};
pub use proxy_file::{PROXY_STEM, proxy_files};
