//! Accounts for every GPU that the kernel knows and no OpenCL driver offers.
//!
//! One chain leads from a card to its device: nobody hides it, a kernel driver is bound, its nodes
//! are there and may be used, and an OpenCL driver is installed, registered, enabled and willing.
//! The first link that is broken is the cause. The checks change nothing, and need no root.

mod cards;
mod driver_checks;
mod finding;
mod hidden;
mod kernel_checks;
mod makers;
mod packages;
mod report;
mod wanted;

use std::sync::LazyLock;

use opencl_target_core::device::Kind;
use opencl_target_core::query::{Selection, Target};
pub use report::Report;

use self::cards::{CARDS, Card};
use self::driver_checks::DriverChecks;
use self::finding::{Cause, Finding};
use self::hidden::hidden_by;
use self::kernel_checks::{device_nodes, kernel_driver};
use crate::failure::Failure;
use crate::output::tell;
use crate::probe::{Probed, Prober};
use crate::system::linux::installed::vendors_dir;

fn unlisted(probed: &Probed) -> impl Iterator<Item = &'static Card> {
    CARDS.iter().filter(|card| !card.is_among(probed.inventory().devices()))
}

/// Explains the missing cards: all of them, or those that `target` could have taken. Every driver
/// must have been asked.
pub fn explain(
    prober: &Prober,
    probed: &Probed,
    target: Option<&Target>,
) -> Result<Report, Failure> {
    let (mut report, mut checks) = (Report::default(), None);
    for card in unlisted(probed).filter(|card| target.is_none_or(|it| wanted::could_take(it, card)))
    {
        let finding = match hidden_by(card, prober, probed) {
            Some(by) => Finding::new(Cause::Hidden, by),
            None => {
                let start = || DriverChecks::new(&prober.drivers, vendors_dir(prober.loader()));
                first_fault(card, checks.get_or_insert_with(start))?
            }
        };
        report.0.push((card, finding));
    }
    Ok(report)
}

fn first_fault(card: &Card, checks: &mut DriverChecks) -> Result<Finding, Failure> {
    let in_the_kernel = kernel_driver(card, &checks.host)
        .or_else(|| device_nodes(card, &checks.host, checks.needs_shared_nodes(card)));
    in_the_kernel.map_or_else(|| checks.check(card), Ok)
}

/// Warns if the target got a lesser device than a missing card would have been. This is part of
/// every launch, so it starts no driver, and reads nothing when a discrete GPU was selected.
pub fn warn_if_settled(
    prober: &Prober,
    probed: &Probed,
    target: &Target,
    selection: &Selection<usize>,
) {
    let Some(&best) = selection.devices.first() else { return };
    let got = &probed.inventory().devices()[best];
    let is_lesser = matches!(got.kind, Kind::Cpu | Kind::Emulator | Kind::IntegratedGpu);
    if !is_lesser || probed.limit.is_some() || !wanted::may_want_a_gpu(target) {
        return;
    }
    let mut better = unlisted(probed).filter(|card| {
        wanted::would_prefer(target, selection, got, card)
            && hidden_by(card, prober, probed).is_none()
    });
    if let Some(card) = better.next() {
        let more = Some(better.count()).filter(|&count| count > 0);
        let more = more.map(|count| format!(", nor have {count} more")).unwrap_or_default();
        tell(format_args!(
            "warning: {} at {} has no OpenCL device{more}, so a lesser one was taken; \
             `opencl-target list` says why",
            card.title(),
            card.gpu.address
        ));
    }
}

/// Has the cards read while a slow driver starts, if [`warn_if_settled`] may need them. A large
/// server has hundreds of PCI functions, and reading them afterwards would add milliseconds.
pub fn read_ahead(prober: &mut Prober, target: &Target) {
    if wanted::may_want_a_gpu(target) {
        prober.drivers.while_waiting = Some(|| _ = LazyLock::force(&CARDS));
    }
}
