//! The cards that a job could use, and taking enough of them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::net::UnixListener;

use opencl_target_core::claim::{Call, Scope, call, card_name, take};
use opencl_target_core::device::ClaimName;
use xxhash_rust::xxh64::xxh64;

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
    pub sockets: BTreeMap<ClaimName, UnixListener>,
}

impl Wish {
    pub(super) fn names(&self) -> BTreeSet<ClaimName> {
        self.cards.iter().flat_map(|(_, names)| names).copied().collect()
    }

    /// The number of its queue, which is the same for the same cards in any order.
    pub(super) fn queue(&self) -> u64 {
        self.names().iter().fold(0, |seed, name| xxh64(&name.to_be_bytes(), seed))
    }

    /// Takes `count` cards or none, leaving those with a name that is `reserved` for older jobs.
    /// The inner error has, for each card that another job holds, the name that could not be had.
    pub(super) fn take(
        &self,
        reserved: &BTreeSet<ClaimName>,
    ) -> io::Result<Result<Claim, Vec<ClaimName>>> {
        let (mut claim, mut held) = (Claim::default(), Vec::new());
        let is_open = |(_, names): &&(_, Vec<_>)| !names.iter().any(|it| reserved.contains(it));
        for (index, names) in self.cards.iter().filter(is_open) {
            match self.take_card(names, &claim)? {
                Ok(mut sockets) => {
                    claim.devices.push(*index);
                    claim.sockets.append(&mut sockets);
                }
                Err(name) => held.push(name),
            }
            if claim.devices.len() == self.count {
                return Ok(Ok(claim));
            }
        }
        Ok(Err(held))
    }

    /// Two devices share a name if we cannot tell which of two cards each is.
    fn take_card(
        &self,
        names: &[ClaimName],
        ours: &Claim,
    ) -> io::Result<Result<BTreeMap<ClaimName, UnixListener>, ClaimName>> {
        let mut sockets = BTreeMap::new();
        for &name in names.iter().filter(|name| !ours.sockets.contains_key(name)) {
            match take(&card_name(self.scope, name))? {
                Some(socket) => sockets.insert(name, socket),
                None => return Ok(Err(name)),
            };
        }
        Ok(Ok(sockets))
    }

    /// Takes nothing, so that it gets in no other job's way.
    pub(super) fn has_a_free_card(&self) -> bool {
        let is_free = |&name: &ClaimName| {
            matches!(call(&card_name(self.scope, name)), Ok(Call::Gone) | Err(_))
        };
        self.cards.iter().any(|(_, names)| names.iter().all(is_free))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wish(scope: Scope, cards: &[&[ClaimName]], count: usize) -> Wish {
        Wish { scope, cards: cards.iter().map(|names| names.to_vec()).enumerate().collect(), count }
    }

    #[test]
    fn cards_are_taken_best_first_and_all_or_none() {
        let (scope, none) = (Some(fastrand::u64(..)), BTreeSet::new());
        let cards: [&[_]; 3] = [&[1, 2], &[3], &[4]];
        let held = wish(scope, &[&[2]], 1).take(&none).unwrap().ok().unwrap();
        assert_eq!(wish(scope, &cards, 3).take(&none).unwrap().err().unwrap(), [2]);
        assert_eq!(wish(scope, &cards, 2).take(&none).unwrap().ok().unwrap().devices, [1, 2]);
        drop(held);
        let reserved = BTreeSet::from([3]);
        assert_eq!(wish(scope, &cards, 2).take(&reserved).unwrap().ok().unwrap().devices, [0, 2]);
    }

    #[test]
    fn devices_that_share_a_name_can_be_taken_together() {
        let both = wish(Some(fastrand::u64(..)), &[&[1, 9], &[2, 9]], 2);
        assert_eq!(both.take(&BTreeSet::new()).unwrap().ok().unwrap().devices, [0, 1]);
    }

    #[test]
    fn a_queue_goes_by_its_cards_alone() {
        assert_eq!(wish(None, &[&[1], &[2]], 1).queue(), wish(None, &[&[2], &[1]], 2).queue());
        assert_ne!(wish(None, &[&[1], &[2]], 1).queue(), wish(None, &[&[1]], 1).queue());
    }
}
