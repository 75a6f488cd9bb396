//! The system calls that the standard library does not offer. The command has one thread, which
//! is what makes it safe to fork and to change the environment here.

mod child;
mod fork;
mod keeper;
mod library;
mod process;
pub mod sockets;
mod status;

pub use child::Child;
pub use keeper::{await_ending_probes, keep_until_we_end};
pub use library::{is_library_for_us, open_library};
#[cfg_attr(test, expect(unused_imports))]
pub use process::start;
pub use process::{exec, set_variable, without_signals};
pub use status::{Activity, activity};
