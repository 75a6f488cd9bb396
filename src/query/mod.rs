//! Targets: parsing, matching, ranking and explaining. Nothing here calls OpenCL.

mod causes;
mod error;
mod explain;
mod hints;
mod judge;
mod keys;
mod local_rank;
mod operator;
mod parse;
mod plain;
mod selection;
mod suggestion;
mod target;
mod terms;
mod values;

pub use causes::possible_causes;
pub use error::{BadTarget, LONGEST_QUERY};
pub use explain::{explain_no_device, explain_no_match, reasons};
pub use plain::{Listed, Plain};
pub use selection::{Extent, Selection};
pub use target::{BEST, Dialect, Inputs, TARGET_VARIABLE, Target, VISIBLE_VARIABLE};
