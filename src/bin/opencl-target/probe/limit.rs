//! What an outer `run`, an `env` or the layer lets a program see here. A launch can only narrow it.

use std::env::consts::DLL_PREFIX;
use std::env::var_os;

use opencl_target::device::{Problem, Severity};
use opencl_target::filter::chosen::{CHOSEN_VARIABLE, Chosen};
use opencl_target::query::{Dialect, Extent, Inventory, Target, VISIBLE_VARIABLE};

use super::probed::Limit;
use crate::failure::Failure;
use crate::variables::{
    LAYERS_VARIABLE, VENDORS_VARIABLE, file_name_starts_with, is_proxy, paths_in,
};

/// What the proxy driver would show, if loaders are pointed at it.
pub fn outer_choice() -> Result<Option<Chosen>, Failure> {
    if !paths_in(VENDORS_VARIABLE).iter().any(|path| is_proxy(path)) {
        return Ok(None);
    }
    let chosen = Chosen::parse(var_os(CHOSEN_VARIABLE).unwrap_or_default().as_encoded_bytes());
    chosen.map(Some).ok_or_else(|| {
        Failure::Trouble(format!(
            "{VENDORS_VARIABLE} names the proxy driver, but this release did not set \
             {CHOSEN_VARIABLE}; use `env --undo`, or a new shell"
        ))
    })
}

pub fn is_limited_by_layer() -> bool {
    let name = format!("{DLL_PREFIX}opencl_target.");
    var_os(VISIBLE_VARIABLE).is_some()
        && paths_in(LAYERS_VARIABLE).iter().any(|layer| file_name_starts_with(layer, &name))
}

pub fn limit(whole: &Inventory, outer: Option<&Chosen>) -> Result<Option<Limit>, Failure> {
    let mut limit = outer.map(|chosen| {
        let indexes = chosen.find(whole.devices());
        leave(whole, indexes, CHOSEN_VARIABLE, chosen.presented_type)
    });
    if let Some(text) = var_os(VISIBLE_VARIABLE).filter(|_| is_limited_by_layer()) {
        let before = limit.as_ref().map_or(whole, |limit| &limit.visible);
        let selection = Target::read(text.as_encoded_bytes(), Dialect::Usual)
            .and_then(|target| target.select(before, Extent::All))
            .map_err(|error| Failure::Usage(format!("{VISIBLE_VARIABLE}: {error}")))?;
        let indexes = Some(selection.devices).filter(|indexes| !indexes.is_empty());
        limit = Some(leave(before, indexes.ok_or("nothing matches it"), VISIBLE_VARIABLE, None));
    }
    Ok(limit)
}

fn leave(
    before: &Inventory,
    indexes: Result<Vec<usize>, &str>,
    variable: &'static str,
    presented_type: Option<u64>,
) -> Limit {
    let mut problems: Vec<_> = before.failures().cloned().collect();
    let indexes = indexes.unwrap_or_else(|reason| {
        problems = before.problems().to_vec();
        problems
            .push(Problem::new(Severity::Note, format!("{variable} hides every device: {reason}")));
        Vec::new()
    });
    let mut listings = before.visible(&indexes);
    if let Some(bits) = presented_type {
        for device in listings.iter_mut().flat_map(|listing| &mut listing.devices) {
            device.present_as(bits);
        }
    }
    Limit { visible: Inventory::new(listings, problems), variable }
}
