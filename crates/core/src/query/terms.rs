//! A parsed query. `type=gpu, index=1 | type=cpu` has two alternatives, and the first of them has
//! one term and an index.

use super::keys::{Key, Reach, Test};
use super::operator::Operator;
use crate::device::{Device, Fact, Preference};

pub struct Query {
    pub alternatives: Vec<Alternative>,
    pub as_written: String,
}

#[derive(Default)]
pub struct Alternative {
    pub terms: Vec<Term>,
    pub index: Option<Index>,
    pub count: Option<usize>,
    pub prefer: Option<Preference>,
}

pub struct Term {
    pub key: &'static Key,
    pub operator: Operator,
    pub test: Test,
    pub value: String,
    pub as_written: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Index {
    Nth(usize),
    LocalRank,
    Free,
}

impl Query {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.alternatives.iter().flat_map(|alternative| &alternative.terms)
    }

    pub fn uses(&self, index: Index) -> bool {
        self.alternatives.iter().any(|alternative| alternative.index == Some(index))
    }

    /// Whether some alternative has no term that `rules_out` a device.
    pub fn admits(&self, rules_out: impl Fn(&Term) -> bool) -> bool {
        self.alternatives.iter().any(|alternative| !alternative.terms.iter().any(&rules_out))
    }
}

impl Alternative {
    pub fn preference(&self) -> Preference {
        self.prefer.unwrap_or_default()
    }

    /// How many of the best matches `index` has to count to reach its devices, before any wrapping
    /// round. A failure among that many would shift the result.
    pub fn counted(&self, local_rank: Option<u64>) -> Option<usize> {
        let size = self.count.unwrap_or(1);
        match self.index? {
            Index::Nth(number) => Some(number.saturating_add(size)),
            Index::LocalRank => {
                Some((local_rank.unwrap_or(0) as usize).saturating_add(1).saturating_mul(size))
            }
            Index::Free => None,
        }
    }

    /// The first of `matches` matches that `index` asks for. It may lie past the end.
    pub fn start(&self, matches: usize, local_rank: Option<u64>) -> usize {
        match self.index {
            None | Some(Index::Free) => 0,
            Some(Index::Nth(number)) => number,
            Some(Index::LocalRank) => {
                let size = self.count.unwrap_or(1);
                let blocks = (matches / size).max(1) as u64;
                (local_rank.unwrap_or(0) % blocks) as usize * size
            }
        }
    }
}

impl Term {
    /// Whether it asks for, rather than excludes, some value of this fact.
    pub fn asks_for(&self, fact: Fact) -> bool {
        self.key.needs == fact && self.operator == Operator::Equal
    }

    /// Whether the device certainly fails this term. A fact that could not be read might pass.
    pub fn rules_out(&self, device: &Device) -> bool {
        !device.unread.intersects(self.key.needs) && !self.operator.holds((self.test)(device))
    }

    pub fn reach(&self) -> Reach {
        match self.operator {
            // Ruling one position out does not ask for an unavailable device at another.
            Operator::NotEqual => self.key.reach.min(Reach::Duplicates),
            _ => self.key.reach,
        }
    }
}
