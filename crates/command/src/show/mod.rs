//! `list` and `which`, the two subcommands that only look. They ask every driver, and claim
//! nothing.

mod json;
mod labels;
mod list;
mod row;
mod table;
mod which;

pub use list::list;
pub use which::which;
