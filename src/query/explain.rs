//! Says why a target chose what it did, or nothing.

use super::keys::KEYS;
use super::query::{Alternative, Verdict};
use super::{Inventory, LONGEST_QUERY, Plain, Query, Target, ranking};
use crate::device::Device;
use crate::printable::brief;

pub const NO_DRIVER_ADVICE: &str = "Install your GPU maker's OpenCL driver, or PoCL to run on \
    the CPU (Debian and Ubuntu: pocl-opencl-icd; Fedora and Arch: pocl).";

/// An explanation stays short on a big machine and for a long query.
const MOST_DEVICES: usize = 12;
const MOST_ALTERNATIVES: usize = 8;

/// For each device, why `target` did not choose it; `None` for the chosen one.
pub fn reasons(target: &Target, inventory: &Inventory) -> Vec<Option<String>> {
    let choice = target.choose(inventory);
    let winner = choice.devices.first().copied();
    let devices = inventory.devices();
    let mut reasons: Vec<Vec<String>> = vec![Vec::new(); devices.len()];
    match target {
        Target::Plain(plain) => {
            for (device, reasons) in devices.iter().zip(&mut reasons) {
                reasons.push(plain_reason(plain, device));
            }
        }
        Target::Query(query) => {
            let tried = &query.alternatives[..=choice.alternative];
            // Of a long query's early alternatives, only a near miss is worth telling.
            let skipped = tried.len().saturating_sub(MOST_ALTERNATIVES);
            for (number, alternative) in tried.iter().enumerate() {
                let is_shown = number >= skipped;
                let judged = alternative.judge(inventory);
                for (place, &verdict) in judged.verdicts.iter().enumerate() {
                    if is_shown || is_near_miss(verdict) && reasons[place].is_empty() {
                        let context = (query, alternative, &judged.matches[..]);
                        reasons[place].push(query_reason(context, verdict, devices, place));
                    }
                }
            }
        }
    }
    let per_device = reasons.into_iter().enumerate().map(|(place, mut reasons)| {
        reasons.dedup();
        (Some(place) != winner).then(|| reasons.join("; "))
    });
    per_device.collect()
}

fn is_near_miss(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Unavailable | Verdict::DuplicateOf(_))
}

fn plain_reason(plain: &Plain, device: &Device) -> String {
    match &device.version_bytes {
        _ if plain.matches_device(device) => "matches, but is listed later".into(),
        _ if device.unlisted => "a custom device, which only a query finds".into(),
        Ok(version) => format!("its version is \"{}\"", brief(version)),
        Err(code) => format!("asking for its version failed with {code}"),
    }
}

fn query_reason(
    (query, alternative, matches): (&Query, &Alternative, &[usize]),
    verdict: Verdict,
    devices: &[Device],
    place: usize,
) -> String {
    let device = &devices[place];
    let reach_it = || format!("position={} reaches it", device.position());
    match (verdict, alternative.index) {
        (Verdict::Fails(term), _) => {
            let has = (term.key.show)(device).map(|has| format!(" ({})", brief(has)));
            format!("fails {}{}", brief(&term.as_written), has.unwrap_or_default())
        }
        (Verdict::Unavailable, _) => format!("matches, but is unavailable ({})", reach_it()),
        (Verdict::DuplicateOf(kept), _) => {
            format!("matches, but is a duplicate of {} ({})", devices[kept].position(), reach_it())
        }
        (Verdict::Matches(number), Some(index)) => {
            format!("is index {number}, not {}", index.among(matches.len(), query.rank))
        }
        (Verdict::Matches(_), None) => {
            let best = &devices[matches[0]];
            format!("ranks below {}: {}", best.position(), ranking::why_lower(best, device))
        }
    }
}

/// A few lines on why nothing matches `target`, which was written as `text`.
pub fn explain_no_match(text: &[u8], target: &Target, inventory: &Inventory) -> String {
    let mut lines = vec![format!("no device matches \"{}\"", brief(text))];
    let devices = inventory.devices();
    if devices.is_empty() {
        lines.push(format!("There is no OpenCL device at all. {NO_DRIVER_ADVICE}"));
        return lines.join("\n");
    }

    let mut shown: Vec<_> = (0..devices.len()).collect();
    if let Target::Query(query) = target
        && devices.len() > MOST_DEVICES
    {
        let mut near = vec![false; devices.len()];
        for alternative in &query.alternatives {
            for (near, verdict) in near.iter_mut().zip(alternative.judge(inventory).verdicts) {
                *near |= is_near_miss(verdict);
            }
        }
        ranking::sort(&mut shown, &|a, b| near[b].cmp(&near[a]));
    }
    let reasons = reasons(target, inventory);
    for &place in shown.iter().take(MOST_DEVICES) {
        let reason = reasons[place].as_deref().unwrap_or_default();
        lines.push(format!("  {}: {reason}", devices[place].mention()));
    }
    if devices.len() > MOST_DEVICES {
        lines.push(format!("  and {} more", devices.len() - MOST_DEVICES));
    }

    if let Target::Plain(plain) = target {
        lines
            .push("A target without =, < or > must be part of a version, in the same case.".into());
        lines.push(match suggestion(plain, inventory) {
            Some((query, device)) => format!("Try {query}, which selects {}.", device.mention()),
            None => "`opencl-target list` shows a target for each device.".into(),
        });
    }
    lines.join("\n")
}

/// A query that finds what someone who typed `plain` probably meant.
fn suggestion<'a>(plain: &Plain, inventory: &'a Inventory) -> Option<(String, &'a Device)> {
    if plain.text().len() > LONGEST_QUERY {
        return None;
    }
    let value = str::from_utf8(plain.text()).ok()?.trim();
    let quote = if value.contains([',', '|']) { "\"" } else { "" };
    // "1:0" or "01:00.0" is surely an address, though the digits may occur in some text too.
    let mut keys: Vec<_> = KEYS.iter().collect();
    if value.contains(':') {
        keys.reverse();
    }
    keys.into_iter().find_map(|key| {
        let query = format!("{}={quote}{value}{quote}", key.name);
        let choice = Query::parse(query.as_bytes()).ok()?.choose(inventory);
        Some((brief(query), &inventory.devices()[*choice.devices.first()?]))
    })
}
