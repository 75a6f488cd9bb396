//! The language of targets: parsing them, applying them to an inventory, and explaining the result.
//! Nothing here calls OpenCL, so all of it can be tested on plain data.

mod error;
mod explain;
mod judge;
mod keys;
mod local_rank;
mod operator;
mod parse;
mod plain;
mod selection;
mod target;
mod terms;
mod values;

pub use error::{BadTarget, LONGEST_QUERY};
pub use explain::{explain_no_device, explain_no_match, possible_causes, reasons};
pub use local_rank::is_the_only_rank;
pub use plain::{Listed, Plain};
pub use selection::{Extent, Selection, summary};
pub use target::{BEST, Dialect, Inputs, TARGET_VARIABLE, Target, VISIBLE_VARIABLE, all_matches};
