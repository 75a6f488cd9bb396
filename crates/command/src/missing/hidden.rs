//! Tells a card that someone has hidden on purpose from one that is missing by a fault. A hidden
//! card gets no fix and no warning. These checks start no driver.

use std::env::var;

use opencl_target_core::chosen::CHOSEN_VARIABLE;
use opencl_target_core::printable::brief;

use super::cards::{CARDS, Card};
use crate::probe::{Probed, Prober};
use crate::system::linux::host::{is_in_a_container, is_in_a_schedulers_job};
use crate::system::linux::installed::has_private_vendors;
use crate::system::linux::nodes::NodeState;
use crate::variables::VENDORS_VARIABLE;

/// What hides a card that has no device, if anything does.
pub fn hidden_by(card: &Card, prober: &Prober, probed: &Probed) -> Option<String> {
    if card.is_passed_through() {
        return card.gpu.kernel_driver.as_ref().map(brief);
    }
    if let Some(limit) = &probed.limit {
        let is_ours = limit.variable == CHOSEN_VARIABLE;
        return Some(if is_ours { "`opencl-target run` or `env`" } else { limit.variable }.into());
    }
    let devices = probed.inventory().devices();
    let fellows = || CARDS.iter().filter(|other| other.gpu.vendor == card.gpu.vendor);
    let listed = fellows().filter(|other| other.is_among(devices)).count();
    let in_reach: Vec<_> = fellows().filter(|other| other.is_in_reach()).collect();

    let mut variables = card.maker.visibility_variables.iter().copied();
    let variable = variables.find(|name| variable_hides(name, card, &in_reach, listed));
    let cause = variable.or_else(|| withheld_by(card, in_reach.len(), listed));
    let serves_it = |driver: &_| card.maker.made(driver) || card.maker.is_served_by_mesa(driver);
    let is_left_out = has_private_vendors() && !prober.drivers.all().iter().any(serves_it);
    cause.or(is_left_out.then_some(VENDORS_VARIABLE)).map(String::from)
}

/// Whether the visibility variable `name` leaves out `card`. Its numbers count among the maker's
/// cards that are `in_reach`, of which `listed` have a device.
fn variable_hides(name: &str, card: &Card, in_reach: &[&Card], listed: usize) -> bool {
    let Ok(value) = var(name) else { return false };
    let mut entries: Vec<_> = value.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
    // NVIDIA's driver takes an empty list for no card, and the others ignore it.
    if entries.is_empty() {
        return name.starts_with("CUDA");
    }
    // Intel's mask may name several tiles of one card, as in 0.0,0.1.
    entries.iter_mut().for_each(|entry| *entry = entry.split('.').next().unwrap_or_default());
    entries.dedup();

    let number = in_reach.iter().position(|other| other.gpu.address == card.gpu.address);
    let may_name_it = |entry: &&str| match (entry.parse::<usize>(), &card.gpu.uuid) {
        // With no card in reach, a number is meant for a card that has a fault.
        (Ok(named), _) => number == Some(named) || in_reach.is_empty(),
        (_, Some(uuid)) if entry.starts_with("GPU-") => uuid.starts_with(entry),
        _ => entry.starts_with("GPU-") || entry.starts_with("MIG-"),
    };
    // A driver may number cards in another order than ours, so a full list settles it.
    listed >= entries.len() || !entries.iter().any(may_name_it)
}

/// A job or a container sees all of the host's cards in sysfs, and may use only some.
fn withheld_by(card: &Card, fellows_in_reach: usize, listed: usize) -> Option<&'static str> {
    let grants_others = CARDS.iter().any(|other| other.is_in_reach() && other.gpu.node.is_some());
    let is_withheld = match card.node {
        NodeState::Forbidden => false,
        // The number of an NVIDIA card's node may be a guess, but the count of usable nodes is not.
        NodeState::Usable => card.is_in_reach() && listed >= fellows_in_reach,
        NodeState::Withheld => grants_others || is_in_a_schedulers_job(),
        NodeState::Absent => fellows_in_reach > 0 || (grants_others && is_in_a_container()),
    };
    is_withheld.then(|| match (is_in_a_schedulers_job(), is_in_a_container()) {
        (true, _) => "the scheduler",
        (false, true) => "the container",
        (false, false) => "whatever granted this process its devices",
    })
}
