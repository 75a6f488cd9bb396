//! Says why a target chose what it did, or nothing.

use super::causes::possible_causes;
use super::judge::{Judge, Verdict};
use super::keys::Reach;
use super::plain::Plain;
use super::selection::Selection;
use super::suggestion::suggestion;
use super::target::{Rule, Target};
use super::terms::Index;
use crate::device::{Device, Inventory, Severity};
use crate::printable::brief;

/// An explanation stays short on a big machine and for a long query.
const MOST_DEVICES: usize = 12;
const MOST_ALTERNATIVES: usize = 8;

/// For each device, why `target` did not choose it; `None` for those in `selection`.
pub fn reasons(
    target: &Target,
    inventory: &Inventory,
    selection: &Selection<usize>,
) -> Vec<Option<String>> {
    let devices = inventory.devices();
    let mut reasons: Vec<Vec<String>> = vec![Vec::new(); devices.len()];
    // Of a long query's early alternatives, only a near miss is worth telling.
    let skipped = (selection.alternative + 1).saturating_sub(MOST_ALTERNATIVES);
    for (number, judge) in target.judges().take(selection.alternative + 1).enumerate() {
        let judged = judge.judge(inventory);
        for (index, (&verdict, reasons)) in judged.verdicts.iter().zip(&mut reasons).enumerate() {
            let explain =
                |verdict| query_reason(target, judge, &judged.matches, verdict, devices, index);
            if let Rule::Plain(plain) = &target.rule {
                let refusal = judge.refusal(&devices[index], Reach::Duplicates);
                let refusal = refusal.filter(|_| !judge.requirements.is_empty());
                reasons.push(refusal.map_or_else(|| plain_reason(plain, &devices[index]), explain));
            } else if number >= skipped || is_near_miss(verdict) && reasons.is_empty() {
                reasons.push(explain(verdict));
            }
        }
    }
    let mut reasons: Vec<_> = (reasons.into_iter())
        .map(|mut reasons| {
            reasons.dedup();
            Some(reasons.join("; "))
        })
        .collect();
    selection.devices.iter().for_each(|&index| reasons[index] = None);
    reasons
}

fn is_near_miss(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Failed | Verdict::Unavailable | Verdict::DuplicateOf(_))
}

fn plain_reason(plain: &Plain, device: &Device) -> String {
    match device.version_refusal {
        _ if device.unlisted => "a custom device, which only a query finds".into(),
        _ if plain.matches(&(0, device)) == Ok(true) => "matches, but is listed later".into(),
        None => format!("its version is \"{}\"", brief(&device.version_bytes)),
        Some(code) => format!("asking for its version failed with {code}"),
    }
}

fn query_reason(
    target: &Target,
    Judge { alternative, .. }: Judge,
    matches: &[usize],
    verdict: Verdict,
    devices: &[Device],
    index: usize,
) -> String {
    let device = &devices[index];
    let reach_it = || format!("position={} reaches it", device.position());
    let (start, count) = (alternative.start(matches.len(), target.local_rank()), alternative.count);
    let end = start.saturating_add(count.unwrap_or(1));
    match verdict {
        Verdict::Fails(term) => {
            let has = (term.key.show)(device).map(|has| format!(" ({})", brief(has)));
            format!("fails {}{}", brief(&term.as_written), has.unwrap_or_default())
        }
        Verdict::Misses(requirement) => {
            format!("fails the requirement {}", brief(&requirement.as_written))
        }
        Verdict::Failed => "may match, but its driver failed to describe it".into(),
        Verdict::Unavailable => format!("matches, but is unavailable ({})", reach_it()),
        Verdict::DuplicateOf(kept) => {
            format!("matches, but is a duplicate of {} ({})", devices[kept].position(), reach_it())
        }
        Verdict::Matches(_) if count.is_some() && end > matches.len() => {
            format!("matches, but count needs {end} matches and there are {}", matches.len())
        }
        Verdict::Matches(_) if alternative.index == Some(Index::Free) => {
            "matches, but is not the first free one".into()
        }
        Verdict::Matches(number) if alternative.index.is_none() => {
            let better = &devices[matches[number.min(end - 1)]];
            format!(
                "ranks below {}: {}",
                better.position(),
                alternative.preference().why_lower(better, device)
            )
        }
        Verdict::Matches(number) if (start..end).contains(&number) => {
            format!("is index {number} only if what failed is left out")
        }
        Verdict::Matches(number) if end - start > 1 => {
            format!("is index {number}, not {start} to {}", end - 1)
        }
        Verdict::Matches(number) => format!("is index {number}, not {start}"),
    }
}

/// Why an inventory holds no device, apart from its problems.
pub fn explain_no_device(inventory: &Inventory) -> &'static str {
    let has = |severity| inventory.problems().iter().any(|problem| problem.severity == severity);
    if has(Severity::Idle) {
        "There is no OpenCL device at all. A driver is installed but offers none: check that it \
         supports the card, that its kernel module is loaded, and that you may use the device."
    } else if has(Severity::Failure) || has(Severity::Note) {
        "There is no OpenCL device at all."
    } else {
        "There is no OpenCL device at all. If no driver is installed, install your GPU maker's, or \
         PoCL to run on the CPU (Debian and Ubuntu: pocl-opencl-icd; Fedora and Arch: pocl)."
    }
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
        lines.push(explain_no_device(inventory).into());
    } else if let Rule::Plain(plain) = &target.rule
        && !devices.iter().any(|device| plain.matches(&(0, device)) == Ok(true))
    {
        lines
            .push("A target without =, < or > must be part of a version, in the same case.".into());
        lines.push(
            suggestion(plain, inventory)
                .unwrap_or_else(|| "`opencl-target list` shows a target for each device.".into()),
        );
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
