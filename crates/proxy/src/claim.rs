//! Makes a program that opens its device a member of the job that claimed the device.

use opencl_target_core::chosen::Chosen;
use opencl_target_core::claim::{card_name, join, take};

/// Keeps the chosen cards claimed until this process ends, if a job claimed them. A process that
/// has outlived its job takes them again.
pub fn hold_for_good(chosen: &Chosen) -> Result<(), String> {
    let cannot = |error| format!("this process cannot hold its job's claim: {error}");
    let mut jobs = chosen.jobs.clone();
    let membership = join(&mut jobs).map_err(cannot)?;
    let mut cards = Vec::new();
    if jobs.len() < chosen.jobs.len() {
        let names = chosen.devices.iter().flat_map(|device| &device.claim_names);
        for &name in std::collections::BTreeSet::from_iter(names) {
            cards.push(take(&card_name(jobs.last().copied(), name)).map_err(cannot)?.ok_or(
                "the job that this process comes from has ended, and another has claimed its \
                 device; start it again with index=free",
            )?);
        }
    }
    std::mem::forget((membership, cards));
    Ok(())
}
