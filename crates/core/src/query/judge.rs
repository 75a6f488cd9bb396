//! Applies one alternative of a query to a machine. Every device gets a verdict rather than a yes
//! or no, so that selecting and explaining come from the same code and cannot disagree.

use std::cmp::Ordering;

use super::error::BadTarget;
use super::keys::Reach;
use super::operator::Operator;
use super::selection::{Blocked, Extent, Selection};
use super::terms::{Alternative, Index, Query, Term};
use crate::device::{Device, Fact, Inventory};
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
    pub fn terms(self) -> impl Iterator<Item = &'a Term> {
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
    pub fn refusal(self, inventory: &Inventory, index: usize, reach: Reach) -> Option<Verdict<'a>> {
        let device = &inventory.devices()[index];
        self.objection(|term| term.rules_out(device)).or_else(|| {
            let is_awaited =
                inventory.is_busy(index) && self.alternative.index == Some(Index::Free);
            let is_skipped =
                !device.reported.available && !is_awaited && reach < Reach::Unavailable;
            let failed = device.has_failed().then_some(Verdict::Failed);
            is_skipped.then_some(Verdict::Unavailable).or(failed)
        })
    }

    pub fn judge(self, inventory: &Inventory) -> Judgement<'a> {
        let devices = inventory.devices();
        let reach = self.terms().map(Term::reach).max().unwrap_or(Reach::Distinct);
        let verdict = |index| self.refusal(inventory, index, reach).unwrap_or(Verdict::Matches(0));
        let mut verdicts: Vec<_> = (0..devices.len()).map(verdict).collect();
        let mut matches = inventory.best_first(self.alternative.preference()).to_vec();
        matches.retain(|&index| matches!(verdicts[index], Verdict::Matches(_)));

        for (duplicate, kept) in self.duplicates(inventory, reach, &matches) {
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

    /// Pairs each duplicate with the device that is kept for its card.
    ///
    /// Duplicates are normally found among all devices, before any term is applied. Otherwise a
    /// card that a term excludes could come back through another driver. But a term such as
    /// `platform=clover` asks for that other driver, so then they are found among the matches only.
    fn duplicates(
        self,
        inventory: &Inventory,
        reach: Reach,
        matches: &[usize],
    ) -> Vec<(usize, usize)> {
        if reach != Reach::Distinct {
            return inventory.duplicates_among(matches);
        }
        let devices = inventory.devices();
        let excludes = self.terms().any(|term| term.operator == Operator::NotEqual);
        let mut duplicates = if excludes && devices.iter().any(Device::has_failed) {
            // A failed device may be the excluded card, so it still hides its duplicates.
            let available = (0..devices.len()).filter(|&index| devices[index].reported.available);
            inventory.duplicates_among(&Vec::from_iter(available))
        } else {
            inventory.duplicates().to_vec()
        };
        let reached = duplicates.extract_if(.., |&mut (_, kept)| self.reaches_past(&devices[kept]));
        let reached: Vec<_> =
            reached.map(|(index, _)| index).filter(|it| matches.contains(it)).collect();
        duplicates.extend(inventory.duplicates_among(&reached));
        duplicates
    }

    /// Whether the duplicates of `kept` may match after all. Drivers give one card different names,
    /// so `name=` may fit only a duplicate. That is allowed unless a `!=` term excludes the card.
    fn reaches_past(self, kept: &Device) -> bool {
        let lacks_name = |term: &Term| term.asks_for(Fact::NAME) && term.rules_out(kept);
        let may_exclude = |term: &Term| {
            term.operator == Operator::NotEqual && (kept.has_failed() || term.rules_out(kept))
        };
        self.objection(lacks_name).is_some() && self.objection(may_exclude).is_none()
    }

    /// Refuses a `pci` term that would have to tell apart cards whose domain is not known.
    pub fn check_addresses(self, inventory: &Inventory) -> Result<(), BadTarget> {
        let devices = inventory.devices();
        let has_no_domain =
            |&index: &usize| devices[index].reported.pci.is_some_and(|it| it.domain.is_none());
        for term in self.terms().filter(|term| term.key.needs == Fact::PCI) {
            let cards = self.cards_at_address(inventory, term);
            if cards.len() > 1 && cards.iter().any(has_no_domain) {
                let positions = cards.iter().map(|&index| devices[index].position());
                let (term, devices) = (brief(&term.as_written), brief(joined(positions, ", ")));
                return Err(BadTarget::AmbiguousAddress { term, devices });
            }
        }
        Ok(())
    }

    /// The distinct devices at the address in `term` that no term about another fact rules out.
    fn cards_at_address(self, inventory: &Inventory, term: &Term) -> Vec<usize> {
        let mut cards = inventory.best_first(self.alternative.preference()).to_vec();
        cards.retain(|&index| {
            let device = &inventory.devices()[index];
            let rules_out = |other: &Term| other.key.needs != Fact::PCI && other.rules_out(device);
            (term.test)(device) == Some(Ordering::Equal) && self.objection(rules_out).is_none()
        });
        let duplicates = inventory.duplicates_among(&cards);
        cards.retain(|index| !duplicates.iter().any(|(duplicate, _)| duplicate == index));
        cards
    }

    pub fn select(
        self,
        inventory: &Inventory,
        local_rank: Option<u64>,
        extent: Extent,
    ) -> Result<Selection<usize>, BadTarget> {
        self.check_addresses(inventory)?;
        let judgement = self.judge(inventory);
        let counted = self.alternative.counted(local_rank);
        let blocked = counted.and_then(|counted| self.blocked(inventory, &judgement, counted));

        let Alternative { index, count, .. } = *self.alternative;
        let size = count.unwrap_or(1);
        let start = self.alternative.start(judgement.matches.len(), local_rank);
        let mut selection = Selection { blocked, ..Selection::new(judgement.matches, Vec::new()) };
        selection.ranks_apart =
            (index == Some(Index::LocalRank)).then(|| selection.devices.len() / size);
        if selection.blocked.is_some() || start.saturating_add(size) > selection.devices.len() {
            selection.devices.clear();
        } else if index == Some(Index::Free) {
            selection.to_claim = Some(size);
        } else {
            selection.devices.drain(..start);
            selection.devices.truncate(extent.limit(count.or(index.map(|_| 1))));
        }
        Ok(selection)
    }

    /// Checks whether something that failed might have been one of the first `counted` matches. If
    /// so, every later match might have another index, and selecting one could pick the wrong
    /// device.
    fn blocked(
        self,
        inventory: &Inventory,
        judgement: &Judgement,
        counted: usize,
    ) -> Option<Blocked> {
        let devices = inventory.devices();
        let last = judgement.matches.get(counted - 1).copied();
        let may_come_first = |device: &Device, index: usize| {
            let order = last.and_then(|last| {
                self.alternative.preference().compare_failed(device, &devices[last])
            });
            order.is_none_or(|order| order.then(Some(index).cmp(&last)).is_lt())
        };
        let has_failed = |&index: &usize| matches!(judgement.verdicts[index], Verdict::Failed);
        if (0..devices.len()).filter(has_failed).any(|index| may_come_first(&devices[index], index))
        {
            return Some(Blocked::Device);
        }
        let names_a_platform = self.names_a_working_platform(inventory);
        let mut unseen = inventory.unseen().iter().filter(|device| {
            self.may_match(device) && !(names_a_platform && device.unread.contains(Fact::PLATFORM))
        });
        unseen.any(|device| may_come_first(device, 0)).then(|| {
            let best = judgement.matches.first();
            Blocked::Driver { term: best.and_then(|&best| devices[best].platform.term()) }
        })
    }

    fn names_a_working_platform(self, inventory: &Inventory) -> bool {
        let working = inventory.platforms().iter().filter(|platform| platform.failure.is_none());
        working.cloned().map(Device::unseen).any(|device| {
            self.terms().any(|term| term.asks_for(Fact::PLATFORM) && !term.rules_out(&device))
        })
    }
}
