//! `index=free`: claims on cards, held as names of abstract Unix sockets.
//!
//! Such a name belongs to whoever binds it first, whatever the user, and ends with the last
//! process that holds it. So there is no file, no daemon, and nothing that can go stale.

mod names;
mod queue;

pub use names::claimed;
pub use queue::claim;
