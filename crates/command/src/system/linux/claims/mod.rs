//! `index=free`: taking free cards, and waiting in line for them.
//!
//! A job that wants cards takes a ticket, and calls the ticket just before its own. The
//! job there sends it a notice of every card that older jobs wish for. It may take any
//! other card. If it cannot, it adds its own wishes and sends the notice on to the job behind it.
//!
//! So no job is overtaken on a card that it wishes for. The oldest job waits only for programs that
//! are running, so there is no deadlock. The line decides only the order: what keeps two jobs off
//! one card is that only one socket can have the card's name.

mod ahead;
mod notice;
mod onlooker;
mod ticket;
mod waiter;
mod wish;

pub use onlooker::{holders, waiters};
pub use waiter::Waiter;
pub use wish::{Claim, Wish};
