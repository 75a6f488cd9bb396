//! `index=free`: taking free cards, and waiting in line for them.
//!
//! A waiting job holds a *ticket*, which is a socket name with its time of arrival. Jobs that wish
//! for the same cards form a queue, in which each sleeps until the one before it leaves. No job
//! takes a card that an older one wishes for, unless that one does not answer a call. So the oldest
//! is never overtaken, and since it waits only for running programs, there is no deadlock.

mod holders;
mod line;
mod ticket;
mod waiter;
mod wish;

pub use holders::{holders, waiting_jobs};
pub use waiter::Waiter;
pub use wish::{Claim, Wish};
