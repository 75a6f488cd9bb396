//! Everything that tells a person why a target did not do what they expected, and what to type
//! instead. Nothing here changes which device is selected.

mod causes;
pub(super) mod hints;
mod no_match;
mod reasons;
mod suggestion;

pub use causes::possible_causes;
pub use no_match::{explain_no_device, explain_no_match};
pub use reasons::reasons;
