//! The socket names by which a card is claimed.

use crate::linux::sockets::held;
use crate::probe::Probed;

pub fn claim_name(card: &str) -> String {
    format!("claim/{card}")
}

/// The names of each device of `probed.inventory()`.
pub fn card_names(probed: &Probed) -> Vec<Vec<String>> {
    // A job that holds cards may share them out again, under names of its own.
    let job = probed.jobs.last().copied().unwrap_or(0);
    let spell = |names: Vec<u64>| names.iter().map(|name| format!("{job:x}-{name:x}")).collect();
    probed.claim_names().into_iter().map(spell).collect()
}

/// For each device of `probed.inventory()`, whether a job holds it.
pub fn claimed(probed: &Probed) -> Vec<bool> {
    let held = held();
    let is_held = |names: &Vec<String>| names.iter().any(|name| held.contains(&claim_name(name)));
    card_names(probed).iter().map(is_held).collect()
}
