//! Linux: asks each installed driver directly, in a child process of its own.

mod ask;
mod installed;
mod known;
mod limit;
mod loader;
mod order;
mod pool;
mod prober;

pub use installed::{FILENAMES_VARIABLE, PROXY_STEM, VENDORS_VARIABLE};
pub use limit::is_limited_by_layer;
pub use loader::SORT_VARIABLE;
pub use prober::{Prober, everything};
