//! What the probes found, and the part of it that a program started here would see.

use opencl_target::query::{Inventory, Selection, Target};

use crate::failure::Failure;
use crate::output::tell;

#[derive(Default)]
pub struct Probed {
    pub whole: Inventory,
    pub limit: Option<Limit>,
    /// How many `run`s around this process have claimed the visible devices.
    pub claim_depth: u32,
    /// The type that an outer `--as` gives the visible devices.
    pub presented_type: Option<cl_sys::cl_device_type>,
}

/// What an outer `run`, an `env` or the layer leaves visible.
pub struct Limit {
    pub visible: Inventory,
    /// The variable that says so.
    pub variable: &'static str,
}

impl Probed {
    /// The devices to choose among.
    pub fn inventory(&self) -> &Inventory {
        self.limit.as_ref().map_or(&self.whole, |limit| &limit.visible)
    }

    pub fn no_match(&self, text: &[u8], target: &Target, selection: &Selection<usize>) -> Failure {
        if let Some(Limit { variable, .. }) = self.limit {
            tell(format_args!("{variable} limits the devices here"));
        }
        Failure::no_match(text, target, self.inventory(), selection)
    }
}
