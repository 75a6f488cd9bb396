//! The keeper: a small process that holds a job's claim, and is the parent of its warm probe. The
//! program cannot hold these itself, since it may close its descriptors or pass them on.

mod hand_over;
mod life;

pub use hand_over::{Belongings, hand_over};
pub(super) use life::live;
