//! What a launch holds for as long as its program runs: its claim, and a warm driver.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use opencl_target_core::claim::{job_name, join, take};
use opencl_target_core::device::{Device, Inventory};
use opencl_target_core::printable::{brief, joined};

use super::choose::Launch;
use crate::cli::RunOptions;
use crate::failure::Failure;
use crate::output::tell;
use crate::probe::Probed;
use crate::system::linux::claims::{Claim, Waiter, Wish, holders};
use crate::system::linux::keeper::{Belongings, hand_over};

/// A device may stay unavailable for a moment after the job that held it has ended.
const TRIES_WHILE_UNAVAILABLE: usize = 5;
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(250);
const MOST_HOLDERS_NAMED: usize = 8;

/// Narrows the matches of `index=free` to those that we can claim, and ends the probes.
pub fn reserve(launch: &mut Launch, options: &RunOptions) -> Result<(), Failure> {
    let mut belongings = Belongings::default();
    if let Some(count) = launch.selection.to_claim {
        // Inside a job, that job's cards are shared out, so it has to keep them as long as we do.
        let outer_job = join(&mut launch.probed.jobs).map_err(cannot_claim)?;
        let claim = claim(launch, count, options.wait)?;
        let job = RandomState::new().hash_one(std::process::id());
        let door = take(&job_name(job)).and_then(|it| it.ok_or(io::ErrorKind::AddrInUse.into()));
        launch.probed.jobs.push(job);
        launch.selection.devices = claim.devices;
        belongings = Belongings {
            job: Some(door.map_err(cannot_claim)?),
            cards: claim.sockets.into_values().collect(),
            others: Vec::from_iter(outer_job.map(OwnedFd::from)),
        };
    }
    let warm = launch.prober.drivers.take_warm(&launch.chosen(None)?.libraries());
    hand_over(belongings, warm, launch.cuda_devices())
        .map_err(|error| Failure::System("start the process that holds the device", error))
}

fn cannot_claim(error: io::Error) -> Failure {
    Failure::System("claim a device", error)
}

fn claim(launch: &mut Launch, count: usize, limit: Option<Duration>) -> Result<Claim, Failure> {
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let names = launch.probed.claim_names();
    let cards = launch.selection.devices.iter().map(|&index| (index, names[index].clone()));
    let mut wish =
        Wish { scope: launch.probed.jobs.last().copied(), cards: cards.collect(), count };
    let (mut waiter, mut has_waited) = (Waiter::default(), false);
    loop {
        let claim = match waiter.try_claim(&wish).map_err(cannot_claim)? {
            Some(claim) => claim,
            None if limit == Some(Duration::ZERO) => return Err(gave_up(&launch.probed, &wish)),
            None => {
                // NVIDIA's driver must not stay open in every job that waits.
                launch.prober.drivers.end_probes();
                waiter.line_up(&wish).map_err(cannot_claim)?;
                if !std::mem::replace(&mut has_waited, true) {
                    announce(&launch.probed, &wish);
                }
                let claim = waiter.wait(&wish, deadline).map_err(cannot_claim)?;
                claim.ok_or_else(|| gave_up(&launch.probed, &wish))?
            }
        };
        let inventory = launch.probed.inventory();
        let is_in_doubt = has_waited || claim.devices.iter().any(|&index| inventory.is_busy(index));
        if !is_in_doubt || is_still_there(launch, &claim, &mut wish)? {
            return Ok(claim);
        }
    }
}

/// Asks the drivers of the claimed devices again, and drops what has gone from `wish`.
fn is_still_there(launch: &mut Launch, claim: &Claim, wish: &mut Wish) -> Result<bool, Failure> {
    let before = launch.probed.inventory();
    let devices = before.devices();
    let claimed = || claim.devices.iter().map(|&index| &devices[index]);
    launch.prober.ask_again(claimed())?;
    let mut now = launch.prober.probed()?;
    for _ in 1..TRIES_WHILE_UNAVAILABLE {
        if claim.devices.iter().any(|&index| is_usable(before, index, &now) == Some(false)) {
            std::thread::sleep(PAUSE_BETWEEN_TRIES);
            launch.prober.ask_again(claimed())?;
            now = launch.prober.probed()?;
        }
    }
    // A device that another job holds may be unavailable for that reason.
    wish.cards.retain(|(index, _)| {
        is_usable(before, *index, &now).is_some_and(|is| is || !claim.devices.contains(index))
    });
    if wish.cards.len() < wish.count {
        let lost = joined(claimed().map(|device| brief(device.title())), " and ");
        let mut message = format!("too few matches are left: {lost} went away during the wait");
        now.whole.failures().for_each(|failure| message += &format!("\n  {failure}"));
        return Err(Failure::nothing_found(message, now.whole.problems()));
    }
    Ok(claim.devices.iter().all(|&index| is_usable(before, index, &now) == Some(true)))
}

/// Gives `None` if the device has gone. One that was chosen though unavailable may stay so.
fn is_usable(before: &Inventory, index: usize, now: &Probed) -> Option<bool> {
    let device = &before.devices()[index];
    let is_it = |other: &&Device| {
        device.key().is_some_and(|key| other.has_key(key))
            && !other.has_failed()
            && other.platform.driver == device.platform.driver
    };
    let found = now.whole.devices().iter().find(is_it)?;
    Some(found.reported.available || !(device.reported.available || before.is_busy(index)))
}

fn announce(probed: &Probed, wish: &Wish) {
    let holders = held_cards(probed, wish);
    match wish.count {
        1 => tell(format_args!("waiting for a free device{holders}")),
        count => tell(format_args!("waiting for {count} free devices{holders}")),
    }
}

fn gave_up(probed: &Probed, wish: &Wish) -> Failure {
    Failure::GaveUp(held_cards(probed, wish))
}

/// A line for each card of `wish` that a job holds.
fn held_cards(probed: &Probed, wish: &Wish) -> String {
    let (holders, devices) =
        (holders(&probed.claim_names(), wish.scope), probed.inventory().devices());
    let lines = wish.cards.iter().filter_map(|&(index, _)| {
        Some(format!("\n  {} is claimed by {}", brief(devices[index].title()), holders.of(index)?))
    });
    lines.take(MOST_HOLDERS_NAMED).collect()
}
