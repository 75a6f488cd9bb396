//! `list` and `which`.

mod json;
mod labels;
mod list;
mod row;
mod table;
mod which;

pub use list::list;
pub use which::which;
