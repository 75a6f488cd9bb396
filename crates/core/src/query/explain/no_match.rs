//! The whole message for a target that selected nothing: a reason for each device, the drivers
//! that may be to blame, and what to try instead.

use super::causes::possible_causes;
use super::reasons::{is_near_miss, reasons};
use super::suggestion;
use crate::device::{Inventory, Severity};
use crate::os;
use crate::printable::brief;
use crate::query::selection::Selection;
use crate::query::target::{Rule, Target};

/// An explanation stays short even on a big machine.
const MOST_DEVICES: usize = 12;

/// Says that an inventory holds no device. If no driver was even found, it says how to get one.
pub fn explain_no_device(inventory: &Inventory) -> String {
    let mut problems = inventory.problems().iter();
    let has_no_driver = problems.all(|problem| problem.severity == Severity::Leftover);
    let advice = if has_no_driver { os::TO_GET_A_DRIVER } else { os::IF_A_DRIVER_OFFERS_NOTHING };
    format!("There is no OpenCL device at all.{advice}")
}

/// A few lines on why `target`, which was written as `text`, gave an empty `selection`. Failures
/// are left for the caller to tell.
pub fn explain_no_match(
    text: &[u8],
    target: &Target,
    inventory: &Inventory,
    selection: &Selection<usize>,
) -> String {
    let mut lines = vec![format!("no device matches \"{}\"", brief(text))];
    if let Some(blocked) = &selection.blocked {
        lines[0] += &format!(", since an index {blocked}");
    }
    if let Some(value) = &target.inputs.variable {
        lines[0] += &format!(", where OPENCL_TARGET is \"{}\"", brief(value));
    }
    let devices = inventory.devices();
    let reasons = reasons(target, inventory, selection);
    for index in worth_naming(target, inventory) {
        let reason = reasons[index].as_deref().unwrap_or_default();
        lines.push(format!("  {}: {reason}", devices[index].mention()));
    }
    if devices.len() > MOST_DEVICES {
        lines.push(format!("  and {} more", devices.len() - MOST_DEVICES));
    }
    let causes = possible_causes(target, inventory, target.alternatives());
    lines.extend(causes.take(MOST_DEVICES).map(|problem| format!("  {problem}")));

    if devices.is_empty() {
        lines.push(explain_no_device(inventory));
    } else if let Rule::Plain(plain) = &target.rule
        && !devices.iter().any(|device| plain.matches(&(0, device)) == Ok(true))
    {
        lines
            .push("A target without =, < or > must be part of a version, in the same case.".into());
        lines.push(
            suggestion::for_plain(plain, inventory)
                .unwrap_or_else(|| "`opencl-target list` shows a target for each device.".into()),
        );
    } else {
        lines.extend(suggestion::for_query(text, target, inventory));
    }
    lines.join("\n")
}

/// Every device, or on a big machine a few, starting with those that nearly matched.
fn worth_naming(target: &Target, inventory: &Inventory) -> Vec<usize> {
    let mut indexes: Vec<_> = (0..inventory.devices().len()).collect();
    if indexes.len() > MOST_DEVICES {
        let mut is_near = vec![false; indexes.len()];
        for judge in target.judges() {
            for (is_near, verdict) in is_near.iter_mut().zip(judge.judge(inventory).verdicts) {
                *is_near |= is_near_miss(verdict);
            }
        }
        indexes.sort_by_key(|&index| !is_near[index]);
        indexes.truncate(MOST_DEVICES);
    }
    indexes
}
