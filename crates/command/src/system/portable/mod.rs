//! What Windows and macOS share: probes that are started rather than forked, and no claims.

mod child;
mod claims;

pub use child::{Child, answer_parent, wait_for_news};
pub use claims::{holders, waiters};
