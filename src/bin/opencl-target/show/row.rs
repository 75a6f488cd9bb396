//! A device, with what is shown beside it.

use opencl_target::device::Device;

use super::labels::label;
use crate::probe::Probed;
use crate::system::claimed;

pub struct Row<'a> {
    pub device: &'a Device,
    /// A target that selects it.
    pub label: String,
    /// For a duplicate, the device that queries keep for its card.
    pub kept_instead: Option<&'a Device>,
    pub is_claimed: bool,
}

/// One for each device of the inventory.
pub fn rows(probed: &Probed) -> Vec<Row<'_>> {
    let inventory = probed.inventory();
    let devices = inventory.devices();
    let rows = devices
        .iter()
        .zip((0..devices.len()).map(|index| label(inventory, index)))
        .zip(claimed(probed));
    let mut rows: Vec<_> = rows
        .map(|((device, label), is_claimed)| Row { device, label, kept_instead: None, is_claimed })
        .collect();
    for &(duplicate, kept) in inventory.duplicates() {
        rows[duplicate].kept_instead = Some(&devices[kept]);
    }
    rows
}

/// For `index=free`: leaves the matches that a job started now would get, or else those that it
/// would like best. Gives whether it would have to wait.
pub fn narrow_to_free(probed: &Probed, selection: &mut opencl_target::Selection<usize>) -> bool {
    let Some(count) = selection.to_claim else { return false };
    let claimed = claimed(probed);
    selection.devices.sort_by_key(|&index| claimed[index]);
    selection.devices.truncate(count);
    selection.devices.iter().any(|&index| claimed[index])
}
