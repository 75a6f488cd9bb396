//! A device together with what `list` and `which` show beside it: its target, its holder, and the
//! device that it duplicates.

use opencl_target_core::device::Device;
use opencl_target_core::query::Selection;

use super::labels::label;
use crate::holder::{Holder, Holders};
use crate::probe::Probed;
use crate::system::holders;

pub struct Row<'a> {
    pub device: &'a Device,
    /// A target that selects it.
    pub label: String,
    /// For a duplicate, the device that queries keep for its card.
    pub kept_instead: Option<&'a Device>,
    pub holder: Option<Holder>,
}

/// Who holds the cards that a job started here could claim.
pub fn rivals(probed: &Probed) -> Holders {
    holders(&probed.claim_names(), probed.jobs.last().copied())
}

/// One for each device of the inventory.
pub fn rows<'a>(probed: &'a Probed, rivals: &Holders) -> Vec<Row<'a>> {
    let inventory = probed.inventory();
    let devices = inventory.devices();
    // Inside a job, a card that no inner job has claimed is still held by the outermost job.
    let outermost = if probed.jobs.is_empty() {
        Holders::default()
    } else {
        holders(&probed.claim_names(), None)
    };
    let rows = devices.iter().enumerate().map(|(index, device)| {
        let holder = rivals.of(index).or(outermost.of(index)).cloned();
        Row { device, label: label(inventory, index), kept_instead: None, holder }
    });
    let mut rows: Vec<_> = rows.collect();
    for &(duplicate, kept) in inventory.duplicates() {
        rows[duplicate].kept_instead = Some(&devices[kept]);
    }
    rows
}

/// For `index=free`: leaves the matches that a job started now would get, or else those that it
/// would like best. Gives whether it would have to wait.
pub fn narrow_to_free(selection: &mut Selection<usize>, rivals: &Holders) -> bool {
    let Some(count) = selection.to_claim else { return false };
    selection.devices.sort_by_key(|&index| rivals.of(index).is_some());
    selection.devices.truncate(count);
    selection.devices.iter().any(|&index| rivals.of(index).is_some())
}
