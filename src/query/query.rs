//! A parsed query, and how it judges devices.

use std::cmp::Ordering;

use super::Inventory;
use super::duplicates::find_duplicates;
use super::keys::{Key, Reach, Test};
use crate::device::Device;

pub struct Query {
    pub(super) alternatives: Vec<Alternative>,
    /// The local rank, if the query uses it and a launcher gave one.
    pub rank: Option<u64>,
}

#[derive(Default)]
pub(super) struct Alternative {
    pub terms: Vec<Term>,
    pub index: Option<Index>,
}

pub(super) struct Term {
    pub key: &'static Key,
    pub operator: Operator,
    pub test: Test,
    pub as_written: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Index {
    Nth(u64),
    Rank,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    AtLeast,
    AtMost,
    More,
    Less,
}

/// What a target selects.
pub struct Choice {
    /// Places in the inventory, best first.
    pub devices: Vec<usize>,
    /// The alternative that matched, or else the last.
    pub alternative: usize,
}

/// What one alternative makes of one device.
#[derive(Clone, Copy)]
pub(super) enum Verdict<'a> {
    Fails(&'a Term),
    Unavailable,
    DuplicateOf(usize),
    /// Its number among the ranked, distinct matches.
    Matches(usize),
}

pub(super) struct Judgement<'a> {
    /// One for each device of the inventory.
    pub verdicts: Vec<Verdict<'a>>,
    pub matches: Vec<usize>,
}

impl Query {
    pub fn uses_rank(&self) -> bool {
        self.alternatives.iter().any(|alternative| alternative.index == Some(Index::Rank))
    }

    pub fn choose(&self, inventory: &Inventory) -> Choice {
        let mut choice = Choice { devices: Vec::new(), alternative: 0 };
        for (number, alternative) in self.alternatives.iter().enumerate() {
            let mut devices = alternative.judge(inventory).matches;
            if let Some(index) = alternative.index {
                let wanted = index.among(devices.len(), self.rank);
                devices = Vec::from_iter(devices.get(wanted).copied());
            }
            choice = Choice { devices, alternative: number };
            if !choice.devices.is_empty() {
                break;
            }
        }
        choice
    }
}

impl Alternative {
    pub fn judge(&self, inventory: &Inventory) -> Judgement<'_> {
        let devices = inventory.devices();
        let reach = self.terms.iter().map(Term::reach).max().unwrap_or(Reach::Distinct);
        let mut verdicts: Vec<_> = devices
            .iter()
            .map(|device| match self.terms.iter().find(|term| !term.holds(device)) {
                Some(term) => Verdict::Fails(term),
                None if !device.available && reach < Reach::Unavailable => Verdict::Unavailable,
                None => Verdict::Matches(0),
            })
            .collect();
        let mut matches = inventory.best_first().to_vec();
        matches.retain(|&place| matches!(verdicts[place], Verdict::Matches(_)));

        // Cards are normally counted before filtering, so that one which a term excludes
        // cannot return through another driver. A term about drivers asks for just that.
        let among_matches;
        let duplicates = if reach == Reach::Distinct {
            inventory.duplicates()
        } else {
            among_matches = find_duplicates(devices, &matches);
            &among_matches
        };
        for &(duplicate, kept) in duplicates {
            if let Verdict::Matches(_) = verdicts[duplicate] {
                verdicts[duplicate] = Verdict::DuplicateOf(kept);
            }
        }
        matches.retain(|&place| matches!(verdicts[place], Verdict::Matches(_)));
        for (number, &place) in matches.iter().enumerate() {
            verdicts[place] = Verdict::Matches(number);
        }
        Judgement { verdicts, matches }
    }
}

impl Term {
    fn holds(&self, device: &Device) -> bool {
        let order = (self.test)(device);
        match self.operator {
            Operator::Equal => order == Some(Ordering::Equal),
            Operator::NotEqual => order != Some(Ordering::Equal),
            Operator::AtLeast => order.is_some_and(Ordering::is_ge),
            Operator::AtMost => order.is_some_and(Ordering::is_le),
            Operator::More => order == Some(Ordering::Greater),
            Operator::Less => order == Some(Ordering::Less),
        }
    }

    fn reach(&self) -> Reach {
        match self.operator {
            // Ruling one position out does not ask for an unavailable device at another.
            Operator::NotEqual => self.key.reach.min(Reach::Duplicates),
            _ => self.key.reach,
        }
    }
}

impl Index {
    /// Which of `matches` matches is meant. It may lie past the end.
    pub fn among(self, matches: usize, rank: Option<u64>) -> usize {
        let wanted = match self {
            Self::Nth(number) => number,
            Self::Rank => rank.unwrap_or(0) % matches.max(1) as u64,
        };
        wanted.try_into().unwrap_or(usize::MAX)
    }
}

impl Operator {
    pub const ALL: [Self; 6] =
        [Self::Equal, Self::NotEqual, Self::AtLeast, Self::AtMost, Self::More, Self::Less];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "!=",
            Self::AtLeast => ">=",
            Self::AtMost => "<=",
            Self::More => ">",
            Self::Less => "<",
        }
    }
}
