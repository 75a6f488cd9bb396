//! What an outer `run`, an `env` or the layer lets a program see here. A launch can only narrow it.

use opencl_target_core::chosen::CHOSEN_VARIABLE;
use opencl_target_core::device::{ClaimName, Inventory, Problem, Severity};
use opencl_target_core::query::{Dialect, Extent, Target, VISIBLE_VARIABLE};

use super::probed::Limit;
use super::steered::Steered;
use crate::failure::Failure;

pub fn limit(
    whole: &Inventory,
    Steered { outer, layer }: &Steered,
) -> Result<Option<Limit>, Failure> {
    let mut limit = outer.as_ref().map(|chosen| {
        let names = chosen.devices.iter().map(|device| device.claim_names.clone());
        let shown =
            chosen.find(whole.devices()).map(|found| found.into_iter().zip(names).collect());
        leave(whole, shown, CHOSEN_VARIABLE, chosen.presented_type)
    });
    if let Some(text) = layer {
        let (before, names) = match &limit {
            Some(limit) => (&limit.visible, limit.claim_names.clone()),
            None => (whole, whole.claim_names()),
        };
        let selection = Target::read(text.as_encoded_bytes(), Dialect::Usual)
            .and_then(|target| target.select(before, Extent::All))
            .map_err(|error| Failure::Usage(format!("{VISIBLE_VARIABLE}: {error}")))?;
        let shown: Vec<_> = selection.devices.iter().map(|&at| (at, names[at].clone())).collect();
        let shown = if shown.is_empty() { Err("nothing matches it") } else { Ok(shown) };
        limit = Some(leave(before, shown, VISIBLE_VARIABLE, None));
    }
    Ok(limit)
}

/// `shown` has each visible device's index with its claim names, or else why there is none.
fn leave(
    before: &Inventory,
    shown: Result<Vec<(usize, Vec<ClaimName>)>, &str>,
    variable: &'static str,
    presented_type: Option<u64>,
) -> Limit {
    // A driver without a device explains nothing here, since it would be hidden anyway.
    let mut problems = before.problems().to_vec();
    problems.retain(|problem| matches!(problem.severity, Severity::Failure | Severity::Note));
    let mut shown = shown.unwrap_or_else(|reason| {
        problems = before.problems().to_vec();
        problems
            .push(Problem::new(Severity::Note, format!("{variable} hides every device: {reason}")));
        Vec::new()
    });
    // A program sees a platform's devices together, where the best of them ranks.
    let platform_of = |index: usize| before.devices()[index].platform.number;
    let platforms: Vec<_> = shown.iter().map(|&(index, _)| platform_of(index)).collect();
    shown.sort_by_key(|&(index, _)| platforms.iter().position(|&it| it == platform_of(index)));
    let (indexes, claim_names): (Vec<_>, Vec<_>) = shown.into_iter().unzip();
    let mut listings = before.visible(&indexes);
    if let Some(bits) = presented_type {
        for device in listings.iter_mut().flat_map(|listing| &mut listing.devices) {
            device.present_as(bits);
        }
    }
    Limit { visible: Inventory::new(listings, problems), claim_names, variable }
}
