//! Says for each device why a target did not choose it. `which` prints these reasons, and so does
//! the message for a target with no match.

use crate::device::{Device, Inventory};
use crate::printable::brief;
use crate::query::judge::{Judge, Verdict};
use crate::query::keys::Reach;
use crate::query::plain::Plain;
use crate::query::selection::Selection;
use crate::query::target::{Rule, Target};
use crate::query::terms::{Index, Term};
use crate::query::values::device_key;

/// An explanation stays short even for a long query.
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
                let refusal = judge.refusal(inventory, index, Reach::Duplicates);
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

pub(super) fn is_near_miss(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Failed | Verdict::Unavailable | Verdict::DuplicateOf(_))
}

fn plain_reason(plain: &Plain, device: &Device) -> String {
    match device.reported.version_refusal {
        _ if device.unlisted => "a custom device, which only a query finds".into(),
        _ if plain.matches(&(0, device)) == Ok(true) => "matches, but is listed later".into(),
        None => format!("its version is \"{}\"", brief(&device.reported.version_bytes)),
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
        Verdict::Fails(term) if is_vague_id(term, device) => {
            "has twins that this id cannot tell from it; save a new id".into()
        }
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

fn is_vague_id(term: &Term, device: &Device) -> bool {
    let key = device_key(&term.value).ok().filter(|_| term.key.name == "id");
    key.is_some_and(|key| !device.has_key(key) && device.identity.is_vague(key))
}
