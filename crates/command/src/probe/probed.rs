//! What the probes found, and the part of it that a program started here would see.

use opencl_target_core::chosen::JobId;
use opencl_target_core::device::{ClaimName, Inventory};
use opencl_target_core::query::{Selection, Target};

use crate::failure::Failure;
use crate::output::tell;
use crate::system::holders;

#[derive(Default)]
pub struct Probed {
    pub whole: Inventory,
    pub limit: Option<Limit>,
    /// The jobs around this process that have claimed the visible devices, outermost first.
    pub jobs: Vec<JobId>,
    /// The type that an outer `--as` gives the visible devices.
    pub presented_type: Option<cl_sys::cl_device_type>,
}

/// What an outer `run`, an `env` or the layer leaves visible.
pub struct Limit {
    pub visible: Inventory,
    pub claim_names: Vec<Vec<ClaimName>>,
    /// The variable that says so.
    pub variable: &'static str,
}

impl Probed {
    /// The devices to choose among.
    pub fn inventory(&self) -> &Inventory {
        self.limit.as_ref().map_or(&self.whole, |limit| &limit.visible)
    }

    /// For each device of [`inventory`](Self::inventory), the names that claim its card.
    pub fn claim_names(&self) -> Vec<Vec<ClaimName>> {
        self.limit.as_ref().map_or_else(|| self.whole.claim_names(), |it| it.claim_names.clone())
    }

    /// Some drivers call a device unavailable while a job uses it. `index=free` waits for those.
    pub(super) fn note_claims(&mut self) {
        if self.inventory().devices().iter().any(|device| !device.reported.available) {
            let holders = holders(&self.claim_names(), self.jobs.last().copied());
            let inventory = self.limit.as_mut().map_or(&mut self.whole, |limit| &mut limit.visible);
            inventory.note_claims(|index| holders.of(index).is_some());
        }
    }

    pub fn no_match(&self, text: &[u8], target: &Target, selection: &Selection<usize>) -> Failure {
        if let Some(Limit { variable, .. }) = self.limit {
            tell(format_args!("{variable} limits the devices here"));
        }
        Failure::no_match(text, target, self.inventory(), selection)
    }
}
