//! Takes free cards, or waits in line for them.
//!
//! A waiting job holds a ticket for each card that it could use, and no job takes a card for
//! which an older ticket is held. So the oldest job is never overtaken, and since it waits only
//! for running programs, there is no deadlock. Each job sleeps until the one before it leaves.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::time::{ClockId, clock_gettime};

use super::names::{card_names, claim_name};
use crate::linux::sockets::{held, take, watch};
use crate::linux::status::{Activity, activity};
use crate::probe::Probed;

/// How often to check that the jobs before us have not been stopped, say by Ctrl-Z.
const CHECK_EVERY: Duration = Duration::from_millis(500);
/// How soon to look again when something in our way cannot be watched.
const RETRY_AFTER: Duration = Duration::from_millis(10);

pub struct Claim {
    /// Indexes in the inventory, best first.
    pub devices: Vec<usize>,
    pub sockets: Vec<OwnedFd>,
}

/// Claims `count` of `matches`, all or none. If that means waiting, `before_waiting` runs first.
pub fn claim(
    probed: &Probed,
    matches: &[usize],
    count: usize,
    before_waiting: impl FnOnce(),
) -> io::Result<Claim> {
    // A name that two matches share stays with the first, or no job could ever have both.
    let (names, mut seen) = (card_names(probed), HashSet::new());
    let own_names = |index: usize| names[index].iter().filter(|name| seen.insert(*name)).collect();
    let cards: Vec<(usize, Vec<&String>)> =
        matches.iter().copied().zip(matches.iter().copied().map(own_names)).collect();
    let now = clock_gettime(ClockId::Monotonic);
    let ticket = format!("{:012}.{:09}.{}", now.tv_sec, now.tv_nsec, std::process::id());

    let (mut before_waiting, mut tickets) = (Some(before_waiting), Vec::new());
    loop {
        let obstacles = match try_to_claim(&cards, count, &ticket)? {
            Ok(claim) => return Ok(claim),
            Err(obstacles) => obstacles,
        };
        match before_waiting.take() {
            None => sleep_until_one_goes(&obstacles)?,
            Some(before_waiting) => {
                for name in cards.iter().flat_map(|(_, names)| names) {
                    tickets.push(take(&format!("wait/{name}/{ticket}"))?);
                }
                before_waiting();
            }
        }
    }
}

/// The error holds, for each card that cannot be had, the claim or ticket that is in the way.
fn try_to_claim(
    cards: &[(usize, Vec<&String>)],
    count: usize,
    ticket: &str,
) -> io::Result<Result<Claim, Vec<String>>> {
    let held = held();
    let (mut claim, mut obstacles) =
        (Claim { devices: Vec::new(), sockets: Vec::new() }, Vec::new());
    'cards: for (index, names) in cards {
        if let Some(older) = names.iter().find_map(|name| ticket_before(&held, name, ticket)) {
            obstacles.push(older.clone());
            continue;
        }
        let mut sockets = Vec::new();
        for name in names.iter().map(|name| claim_name(name)) {
            let Some(socket) = take(&name)? else {
                obstacles.push(name);
                continue 'cards;
            };
            sockets.push(socket);
        }
        claim.devices.push(*index);
        claim.sockets.append(&mut sockets);
        if claim.devices.len() == count {
            return Ok(Ok(claim));
        }
    }
    Ok(Err(obstacles))
}

fn ticket_before<'a>(held: &'a BTreeSet<String>, card: &str, ticket: &str) -> Option<&'a String> {
    let older = held.range(format!("wait/{card}/")..format!("wait/{card}/{ticket}"));
    older.rev().find(|name| !is_ticket_of_stopped_job(name))
}

fn is_ticket_of_stopped_job(name: &str) -> bool {
    let process = name.rsplit_once('.').and_then(|(_, process)| process.parse().ok());
    process.is_some_and(|process| activity(process) == Activity::Stopped)
}

fn sleep_until_one_goes(obstacles: &[String]) -> io::Result<()> {
    let watches = obstacles.iter().map(|name| watch(name)).collect::<io::Result<Vec<_>>>()?;
    let sees_all = watches.iter().all(Option::is_some);
    let patience = Timespec::try_from(if sees_all { CHECK_EVERY } else { RETRY_AFTER }).ok();
    let mut watched: Vec<_> =
        watches.iter().flatten().map(|socket| PollFd::new(socket, PollFlags::IN)).collect();
    while poll(&mut watched, patience.as_ref()) == Ok(0)
        && sees_all
        && !obstacles.iter().any(|name| is_ticket_of_stopped_job(name))
    {}
    Ok(())
}
