//! What one alternative makes of a machine's devices.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::duplicates::find_duplicates;
use super::error::BadTarget;
use super::inventory::Inventory;
use super::keys::Reach;
use super::operator::Operator;
use super::ranking::compare_failed;
use super::selection::{Extent, Selection};
use super::terms::{Alternative, Index, Query, Term};
use crate::device::{Device, Fact};
use crate::printable::{brief, joined};

/// An alternative, with the requirements that its matches must meet too.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub requirements: &'a [Query],
    pub alternative: &'a Alternative,
}

#[derive(Clone, Copy)]
pub enum Verdict<'a> {
    Fails(&'a Term),
    Misses(&'a Query),
    /// It may match, but its driver failed to give some of its facts.
    Failed,
    Unavailable,
    DuplicateOf(usize),
    /// Its number among the ranked, distinct matches.
    Matches(usize),
}

pub struct Judgement<'a> {
    /// One for each device of the inventory.
    pub verdicts: Vec<Verdict<'a>>,
    pub matches: Vec<usize>,
}

impl<'a> Judge<'a> {
    fn terms(self) -> impl Iterator<Item = &'a Term> {
        self.alternative.terms.iter().chain(self.requirements.iter().flat_map(Query::terms))
    }

    /// The term or requirement that `rules_out` a device, if there is one.
    fn objection(self, rules_out: impl Fn(&Term) -> bool) -> Option<Verdict<'a>> {
        let missed = || self.requirements.iter().find(|query| !query.admits(&rules_out));
        let failed = self.alternative.terms.iter().find(|term| rules_out(term));
        failed.map(Verdict::Fails).or_else(|| missed().map(Verdict::Misses))
    }

    pub fn may_match(self, device: &Device) -> bool {
        self.objection(|term| term.rules_out(device)).is_none()
    }

    /// Why a device is no match, duplicates aside.
    pub fn refusal(self, device: &Device, reach: Reach) -> Option<Verdict<'a>> {
        self.objection(|term| term.rules_out(device)).or_else(|| {
            let is_skipped = !device.available && reach < Reach::Unavailable;
            let failed = device.has_failed().then_some(Verdict::Failed);
            is_skipped.then_some(Verdict::Unavailable).or(failed)
        })
    }

    pub fn judge(self, inventory: &Inventory) -> Judgement<'a> {
        let devices = inventory.devices();
        let reach = self.terms().map(Term::reach).max().unwrap_or(Reach::Distinct);
        let verdict = |device| self.refusal(device, reach).unwrap_or(Verdict::Matches(0));
        let mut verdicts: Vec<_> = devices.iter().map(verdict).collect();
        let mut matches = inventory.best_first().to_vec();
        matches.retain(|&index| matches!(verdicts[index], Verdict::Matches(_)));

        for &(duplicate, kept) in self.duplicates(inventory, reach, &matches).iter() {
            if let Verdict::Matches(_) = verdicts[duplicate] {
                verdicts[duplicate] = Verdict::DuplicateOf(kept);
            }
        }
        matches.retain(|&index| matches!(verdicts[index], Verdict::Matches(_)));
        for (number, &index) in matches.iter().enumerate() {
            verdicts[index] = Verdict::Matches(number);
        }
        Judgement { verdicts, matches }
    }

    /// Cards are normally counted before filtering, so that one which a term excludes cannot
    /// return through another driver. A term about drivers asks for just that.
    fn duplicates<'i>(
        self,
        inventory: &'i Inventory,
        reach: Reach,
        matches: &[usize],
    ) -> Cow<'i, [(usize, usize)]> {
        let devices = inventory.devices();
        let excludes = self.terms().any(|term| term.operator == Operator::NotEqual);
        if reach != Reach::Distinct {
            find_duplicates(devices, matches).into()
        } else if excludes && devices.iter().any(Device::has_failed) {
            // A failed device may be the excluded card, so it still hides its duplicates.
            let mut available = inventory.best_first().to_vec();
            available.retain(|&index| devices[index].available);
            find_duplicates(devices, &available).into()
        } else {
            inventory.duplicates().into()
        }
    }

    /// Refuses a `pci` term that would have to tell apart cards whose domain is not known.
    pub fn check_addresses(self, inventory: &Inventory) -> Result<(), BadTarget> {
        let devices = inventory.devices();
        let is_address = |term: &Term| term.key.needs == Fact::PCI;
        let has_no_domain = |device: &Device| device.pci.is_some_and(|pci| pci.domain.is_none());
        for term in self.terms().filter(|term| is_address(term)) {
            let mut cards = inventory.best_first().to_vec();
            cards.retain(|&index| {
                let device = &devices[index];
                (term.test)(device) == Some(Ordering::Equal)
                    && self
                        .objection(|other| !is_address(other) && other.rules_out(device))
                        .is_none()
            });
            let duplicates = find_duplicates(devices, &cards);
            cards.retain(|index| !duplicates.iter().any(|(duplicate, _)| duplicate == index));
            if cards.len() > 1 && cards.iter().any(|&index| has_no_domain(&devices[index])) {
                let positions = cards.iter().map(|&index| devices[index].position());
                let (term, devices) = (brief(&term.as_written), brief(joined(positions, ", ")));
                return Err(BadTarget::AmbiguousAddress { term, devices });
            }
        }
        Ok(())
    }

    pub fn select(
        self,
        inventory: &Inventory,
        local_rank: Option<u64>,
        extent: Extent,
    ) -> Result<Selection<usize>, BadTarget> {
        self.check_addresses(inventory)?;
        let Judgement { verdicts, matches } = self.judge(inventory);
        let Alternative { index, count, .. } = *self.alternative;
        let size = count.unwrap_or(1);
        let start = self.alternative.start(matches.len(), local_rank);
        let end = start.saturating_add(size);

        // Where the count would end had it not wrapped, since failed devices change the wrapping.
        let counted = match (index, local_rank) {
            (Some(Index::Nth(_)), _) | (Some(Index::LocalRank), None) => Some(end),
            (Some(Index::LocalRank), Some(rank)) => {
                Some((rank as usize).saturating_add(1).saturating_mul(size))
            }
            (Some(Index::Free) | None, _) => None,
        };
        let devices = inventory.devices();
        let is_blocked = counted.is_some_and(|counted| {
            let mut failed =
                (0..devices.len()).filter(|&at| matches!(verdicts[at], Verdict::Failed));
            failed.any(|failed| {
                matches.get(counted - 1).is_none_or(|&last| {
                    let order = compare_failed(&devices[failed], &devices[last]);
                    order.is_none_or(|order| order.then(failed.cmp(&last)).is_lt())
                })
            })
        });

        let mut selection = Selection { is_blocked, ..Selection::new(matches, Vec::new()) };
        if is_blocked || end > selection.devices.len() {
            selection.devices.clear();
        } else if index == Some(Index::Free) {
            selection.to_claim = Some(size);
        } else {
            selection.devices.drain(..start);
            selection.devices.truncate(extent.limit(count.or(index.map(|_| 1))));
        }
        Ok(selection)
    }
}
