//! Makes a program that opens its device a member of the job that claimed the device.
//!
//! A process may find that its job has ended. That happens when its parent closed the inherited
//! descriptor, as Python's `subprocess` does, and did not wait for it. Such an *orphan* claims the
//! cards again. There is no keeper any more, so it also gives copies of its sockets to any other
//! orphan of the same job, and the claim lasts until the last of them ends.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use opencl_target_core::chosen::{Chosen, JobId};
use opencl_target_core::claim::{Call, Held, Scope, call, join, take, take_card};
use opencl_target_core::device::ClaimName;
use opencl_target_core::os::{receive_descriptor, send_descriptor};

/// The keeper may be just about to let go, or another orphan just about to take the cards.
const TRIES: usize = 20;
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(5);
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);
/// The bytes that come with the descriptors.
const CARD: u8 = b'c';
const DOOR: u8 = b'd';

/// What the orphans of one job hold together.
struct Orphans {
    /// The socket that a further orphan calls.
    door: UnixListener,
    cards: Vec<OwnedFd>,
}

/// Keeps the chosen cards claimed until this process ends, if a job claimed them.
pub fn hold_for_good(chosen: &Chosen) -> Result<(), String> {
    let cannot = |error| format!("this process cannot hold its job's claim: {error}");
    let mut live_jobs = chosen.jobs.clone();
    std::mem::forget(join(&mut live_jobs).map_err(cannot)?);
    let Some(&ended) = chosen.jobs.get(live_jobs.len()) else { return Ok(()) };

    let names = chosen.devices.iter().flat_map(|device| device.claim_names.iter().copied());
    let names = Vec::from_iter(std::collections::BTreeSet::from_iter(names));
    for _ in 0..TRIES {
        if let Some(orphans) =
            Orphans::join(ended, live_jobs.last().copied(), &names).map_err(cannot)?
        {
            return std::thread::Builder::new().spawn(|| orphans.serve()).map(drop).map_err(cannot);
        }
        std::thread::sleep(PAUSE_BETWEEN_TRIES);
    }
    Err("the job that this process comes from has ended, and another has claimed its device; \
         start it again with index=free"
        .into())
}

impl Orphans {
    /// Takes the cards, or gets them from an orphan that has. Gives `None` if neither can be done.
    fn join(job: JobId, scope: Scope, names: &[ClaimName]) -> io::Result<Option<Self>> {
        // A job may have shared its cards out, and only orphans with the same cards belong together.
        let cards = names.iter().flat_map(|name| name.slots()).fold(0, u64::wrapping_add);
        let name = format!("orphans/{job:x}/{cards:x}");
        if let Some(door) = take(&name)? {
            let mut held = Held::new();
            let is_taken = take_card(scope, names, &mut held)?.is_ok();
            let cards = held.into_values().map(OwnedFd::from).collect();
            return Ok(is_taken.then_some(Self { door, cards }));
        }
        let Call::Connected(sibling) = call(&name)? else { return Ok(None) };
        match Self::receive(&sibling) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(io::Error::other("another of the job's processes has it, and does not answer"))
            }
            received => Ok(received.ok()),
        }
    }

    fn receive(sibling: &UnixStream) -> io::Result<Self> {
        sibling.set_nonblocking(false)?;
        sibling.set_read_timeout(Some(TIME_TO_ANSWER))?;
        let mut cards = Vec::new();
        loop {
            match receive_descriptor(sibling)? {
                (DOOR, Some(door)) => return Ok(Self { door: door.into(), cards }),
                (_, card) => cards.extend(card),
            }
        }
    }

    /// Runs until the process ends.
    fn serve(self) {
        let _ = self.door.set_nonblocking(false);
        for caller in self.door.incoming() {
            let Ok(caller) = caller else {
                std::thread::sleep(TIME_TO_ANSWER / 10);
                continue;
            };
            let cards = self.cards.iter().map(|card| (CARD, card.as_fd()));
            let mut all = cards.chain([(DOOR, self.door.as_fd())]);
            let _ = all.try_for_each(|(label, socket)| send_descriptor(&caller, label, socket));
        }
    }
}
