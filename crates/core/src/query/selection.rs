//! The result of applying a target: the devices, and whatever failed on the way to them.

use crate::device::Problem;
use crate::printable::joined;

/// How many of a target's matches the caller wants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    First,
    /// As many as `count` asks for, or else the first.
    Counted,
    All,
}

impl Extent {
    pub(super) fn limit(self, count: Option<usize>) -> usize {
        match self {
            Self::First => 1,
            Self::Counted => count.unwrap_or(1),
            Self::All => count.unwrap_or(usize::MAX),
        }
    }
}

/// The devices that a target selects, and what failed on the way to them.
#[derive(Clone, Debug)]
pub struct Selection<D> {
    pub devices: Vec<D>,
    /// The alternative that decided, or else the last.
    pub alternative: usize,
    /// For `index=free`: how many of `devices`, which are then all the matches, are to be claimed.
    pub to_claim: Option<usize>,
    /// For `index=rank`: how many ranks get devices of their own before they have to share.
    pub ranks_apart: Option<usize>,
    pub failures: Vec<Problem>,
    pub blocked: Option<Blocked>,
}

/// What an `index` would have had to count past, so that nothing was selected.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Blocked {
    #[error("cannot count past a device that failed")]
    Device,
    #[error(
        "cannot count past a driver that failed (to count on one that works, add {})",
        term.as_deref().unwrap_or("platform=NAME")
    )]
    Driver { term: Option<String> },
}

impl<D> Selection<D> {
    pub fn new(devices: Vec<D>, failures: Vec<Problem>) -> Self {
        Self { devices, alternative: 0, to_claim: None, ranks_apart: None, failures, blocked: None }
    }

    /// An inventory's problems, and the further failures that this target met in it.
    pub fn all_problems(&self, of_inventory: &[Problem]) -> Vec<Problem> {
        let further = self.failures.iter().filter(|failure| !of_inventory.contains(failure));
        of_inventory.iter().chain(further).cloned().collect()
    }

    pub fn map<T>(self, convert: impl FnMut(D) -> Option<T>) -> Selection<T> {
        let Self { devices, alternative, to_claim, ranks_apart, failures, blocked } = self;
        let devices = devices.into_iter().filter_map(convert).collect();
        Selection { devices, alternative, to_claim, ranks_apart, failures, blocked }
    }
}

/// Problems on one line, or `None` if there are none.
pub fn summary(problems: &[impl ToString]) -> Option<String> {
    const MOST_TOLD: usize = 12;
    let untold = problems.len().saturating_sub(MOST_TOLD);
    let told = problems.iter().take(MOST_TOLD).map(ToString::to_string);
    let more = (untold > 0).then(|| format!("and {untold} more"));
    (!problems.is_empty()).then(|| joined(told.chain(more), "; "))
}
