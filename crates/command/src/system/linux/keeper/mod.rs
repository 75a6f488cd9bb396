//! The keeper: a small process that holds a job's claim, and is the parent of its warm probe.
//!
//! The program cannot hold the claim itself, because it may close its descriptors. The keeper holds
//! it until the program has ended and the job has no member left. A member is a process with a
//! connection to the job's socket: one that inherited it from the program, or one that the proxy
//! made when the process opened its device.

mod hand_over;
mod holding;
mod life;

pub use hand_over::{JobSockets, hand_over};
pub(super) use life::{KEEPER_NAME, live};
