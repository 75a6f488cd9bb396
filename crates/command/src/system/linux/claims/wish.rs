//! The cards that a job could use, and taking enough of them.

use std::collections::BTreeSet;
use std::io;

use opencl_target_core::claim::{Held, Scope, take_card};
use opencl_target_core::device::{ClaimName, Slot};

pub struct Wish {
    pub scope: Scope,
    /// Best first: each device's index in the inventory, with the names that claim it.
    pub cards: Vec<(usize, Vec<ClaimName>)>,
    pub count: usize,
}

#[derive(Default)]
pub struct Claim {
    /// Indexes in the inventory, best first.
    pub devices: Vec<usize>,
    pub sockets: Held,
}

impl Wish {
    /// The slots that later jobs must leave to this one.
    pub(super) fn slots(&self) -> BTreeSet<Slot> {
        self.cards.iter().flat_map(|(_, names)| names).filter_map(|name| name.whole()).collect()
    }

    /// Takes `count` cards or none, and leaves those that are `kept` for older jobs. The inner error
    /// has, for each card that another job holds, the name that could not be had.
    pub(super) fn take(&self, kept: &BTreeSet<Slot>) -> io::Result<Result<Claim, Vec<ClaimName>>> {
        let (mut claim, mut held) = (Claim::default(), Vec::new());
        let is_kept = |name: &ClaimName| name.slots().all(|slot| kept.contains(&slot));
        for (index, names) in self.cards.iter().filter(|(_, names)| !names.iter().any(is_kept)) {
            match take_card(self.scope, names, &mut claim.sockets)? {
                Ok(()) => claim.devices.push(*index),
                Err(name) => held.push(name),
            }
            if claim.devices.len() == self.count {
                return Ok(Ok(claim));
            }
        }
        Ok(Err(held))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wish(scope: Scope, cards: &[&[Slot]], count: usize) -> Wish {
        let cards = cards.iter().map(|slots| slots.iter().copied().map(ClaimName::Whole).collect());
        Wish { scope, cards: cards.enumerate().collect(), count }
    }

    #[test]
    fn cards_are_taken_best_first_and_all_or_none() {
        let (scope, none) = (Some(fastrand::u64(..)), BTreeSet::new());
        let cards: [&[_]; 3] = [&[1, 2], &[3], &[4]];
        let held = wish(scope, &[&[2]], 1).take(&none).unwrap().ok().unwrap();
        let in_the_way = wish(scope, &cards, 3).take(&none).unwrap().err().unwrap();
        assert_eq!(in_the_way, [ClaimName::Whole(2)]);
        assert_eq!(wish(scope, &cards, 2).take(&none).unwrap().ok().unwrap().devices, [1, 2]);
        drop(held);
        let kept = BTreeSet::from([3]);
        assert_eq!(wish(scope, &cards, 2).take(&kept).unwrap().ok().unwrap().devices, [0, 2]);
    }

    #[test]
    fn devices_that_share_a_name_can_be_taken_together() {
        let both = wish(Some(fastrand::u64(..)), &[&[1, 9], &[2, 9]], 2);
        assert_eq!(both.take(&BTreeSet::new()).unwrap().ok().unwrap().devices, [0, 1]);
    }
}
