//! Which drivers without a device may be the reason that a target found nothing.

use crate::device::{Device, Inventory, KnownDriver, Problem, Severity};
use crate::query::target::Target;

/// The problems, failures aside, that may explain why the first `missed` alternatives of `target`
/// had no match.
pub fn possible_causes<'a>(
    target: &'a Target,
    inventory: &'a Inventory,
    missed: usize,
) -> impl Iterator<Item = &'a Problem> {
    inventory.problems().iter().filter(move |problem| match problem.severity {
        Severity::Failure => false,
        Severity::Note | Severity::Leftover => true,
        Severity::Idle => {
            inventory.devices().is_empty() || may_lack_a_match(problem, target, inventory, missed)
        }
    })
}

/// Whether the idle driver or platform of `problem` could offer a match, if it worked.
fn may_lack_a_match(
    problem: &Problem,
    target: &Target,
    inventory: &Inventory,
    missed: usize,
) -> bool {
    let platform = inventory.platforms().iter().find(|it| Problem::empty(it) == *problem);
    let known = problem.driver.as_ref().and_then(KnownDriver::of);
    if let Some(text) = target.plain_text() {
        // A device's version is much like its platform's.
        let has_text = |version: &str| memchr::memmem::find(version.as_bytes(), text).is_some();
        return platform.is_none_or(|platform| has_text(&platform.version))
            && known.is_none_or(|known| known.may_have_version(text));
    }
    let unseen = match (known, platform) {
        (Some(known), _) => known.unseen_devices().into(),
        (None, Some(platform)) => Device::unseen_of_each_kind(platform),
        (None, None) => return true,
    };
    (0..missed).any(|alternative| unseen.iter().any(|device| target.may_match(alternative, device)))
}
