//! What a launch holds for as long as its program runs: its claim, and a warm driver.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use opencl_target_core::chosen::JobId;
use opencl_target_core::claim::{job_name, join, take};
use opencl_target_core::device::Device;
use opencl_target_core::printable::{brief, joined};

use super::choose::Launch;
use super::hold_ups::hold_ups;
use crate::cli::RunOptions;
use crate::failure::Failure;
use crate::output::tell;
use crate::system::linux::claims::{Claim, Waiter, Wish};
use crate::system::linux::keeper::{JobSockets, hand_over};

/// A device may stay unavailable for a moment after the job that held it has ended.
const TRIES_WHILE_UNAVAILABLE: usize = 5;
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(250);

/// Narrows the matches of `index=free` to those that we can claim, and hands them to the keeper.
/// Gives whether this launch has become a job.
pub fn reserve(launch: &mut Launch, options: &RunOptions) -> Result<bool, Failure> {
    let mut job = None;
    if launch.selection.to_claim.is_some() {
        // Inside a job, that job's cards are shared out, so it has to keep them as long as we do.
        let mut jobs = launch.probed.jobs.clone();
        let outer_job = join(&mut jobs).map_err(cannot_claim)?.map(OwnedFd::from);
        if let Some(claim) = claim(launch, jobs.last().copied(), options.wait)? {
            let id = RandomState::new().hash_one(std::process::id());
            launch.selection.devices.clone_from(&claim.devices);
            job = Some(open_job(id, claim, outer_job).map_err(cannot_claim)?);
            jobs.push(id);
            launch.probed.jobs = jobs;
        }
    }
    let (is_a_job, chosen) = (job.is_some(), launch.chosen(None)?);
    let warm = launch.prober.drivers.take_warm(&chosen.libraries());
    hand_over(job, warm, launch.cuda_devices())
        .map_err(|error| Failure::System("start the process that holds the device", error))?;
    Ok(is_a_job)
}

fn cannot_claim(error: io::Error) -> Failure {
    Failure::System("claim a device", error)
}

fn open_job(id: JobId, claim: Claim, outer_job: Option<OwnedFd>) -> io::Result<JobSockets> {
    let door = take(&job_name(id))?.ok_or(io::ErrorKind::AddrInUse)?;
    let membership = join(&mut vec![id])?.ok_or(io::ErrorKind::ConnectionRefused)?.into();
    Ok(JobSockets { door, membership, cards: claim.sockets.into_values().collect(), outer_job })
}

/// Gives `None` if the machine has changed during the wait, so that the target now selects an
/// alternative that claims nothing.
fn claim(
    launch: &mut Launch,
    scope: Option<JobId>,
    limit: Option<Duration>,
) -> Result<Option<Claim>, Failure> {
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let (mut place, mut has_waited) = (None, false);
    while let Some(count) = launch.selection.to_claim {
        let names = launch.probed.claim_names();
        let cards = launch.selection.devices.iter().map(|&index| (index, names[index].clone()));
        let wish = Wish { scope, cards: cards.collect(), count };
        let mut waiter = Waiter::line_up(wish, place).map_err(cannot_claim)?;
        place = Some(waiter.place());

        let mut claim = waiter.wait(Some(Instant::now())).map_err(cannot_claim)?;
        if claim.is_none() && limit != Some(Duration::ZERO) {
            // NVIDIA's driver must not stay open in every job that waits.
            launch.prober.drivers.end_probes();
            if !std::mem::replace(&mut has_waited, true) {
                let wanted =
                    if count == 1 { "a free device" } else { &format!("{count} free devices") };
                tell(format_args!(
                    "waiting for {wanted}{}",
                    hold_ups(&launch.probed, waiter.wish())
                ));
            }
            claim = waiter.wait(deadline).map_err(cannot_claim)?;
        }
        let wish = waiter.leave();
        let mut claim = claim.ok_or_else(|| Failure::GaveUp(hold_ups(&launch.probed, &wish)))?;

        let inventory = launch.probed.inventory();
        let is_in_doubt = has_waited || claim.devices.iter().any(|&index| inventory.is_busy(index));
        if !is_in_doubt || still_matches(launch, &mut claim)? {
            return Ok(Some(claim));
        }
        // While we held the cards, one that is out of order looked merely busy.
        drop(claim);
        launch.select_again()?;
    }
    Ok(None)
}

/// Asks the drivers of the claimed devices again, and applies the whole target to their answers. If
/// it still selects those devices, `launch` and `claim` are brought up to date.
fn still_matches(launch: &mut Launch, claim: &mut Claim) -> Result<bool, Failure> {
    let (before, names) = (launch.probed.inventory(), launch.probed.claim_names());
    let claimed: Vec<_> = claim.devices.iter().map(|&index| &before.devices()[index]).collect();
    for attempt in 1..=TRIES_WHILE_UNAVAILABLE {
        launch.prober.ask_again(claimed.iter().copied())?;
        let (probed, selection) = launch.prober.select(&launch.target, launch.extent)?;
        let (now, names_now) = (probed.inventory(), probed.claim_names());
        let found = claim.devices.iter().map(|&old| {
            selection.devices.iter().copied().find(|&new| {
                is_same_device(&before.devices()[old], &now.devices()[new])
                    && names_now[new].iter().all(|name| names[old].contains(name))
            })
        });
        let found: Option<Vec<_>> = found.collect();
        let Some(found) = found.filter(|it| selection.to_claim == Some(it.len())) else { break };
        // A target can select a device that is unavailable, and that one may stay so.
        let is_usable = |(&old, &new): (&usize, &usize)| {
            now.devices()[new].reported.available
                || !(before.devices()[old].reported.available || before.is_busy(old))
        };
        if claim.devices.iter().zip(&found).all(is_usable) {
            (launch.probed, launch.selection, claim.devices) = (probed, selection, found);
            return Ok(true);
        }
        if attempt < TRIES_WHILE_UNAVAILABLE {
            std::thread::sleep(PAUSE_BETWEEN_TRIES);
        }
    }
    let titles = joined(claimed.iter().map(|device| brief(device.title())), " or ");
    tell(format_args!("{titles} went away or changed during the wait"));
    Ok(false)
}

fn is_same_device(before: &Device, now: &Device) -> bool {
    before.key().is_some_and(|key| now.has_key(key))
        && before.platform.driver == now.platform.driver
}
