//! What a waiting job tells whoever has called its ticket, and the caller's side of that call.
//!
//! A job that is stopped, as by Ctrl-Z, neither takes its turn nor leaves the line. So every job
//! repeats its notice at a steady beat, and the job behind it goes on without it if a beat is missed.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use opencl_target_core::claim::Call;
use opencl_target_core::device::Slot;
use serde::{Deserialize, Serialize};

use super::ticket::Ticket;
use crate::system::linux::sockets::peer;
use crate::system::linux::status::{Activity, activity};

pub(super) const FIRST_JOBS_BEAT: Duration = Duration::from_millis(1400);
/// How late a beat, or the answer to a call, may be.
pub(super) const GRACE: Duration = Duration::from_millis(500);
/// Enough for the names of thousands of cards.
const MOST_BYTES: usize = 1 << 20;

/// It travels as one line of JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Notice {
    /// The job's place in line, counted from 1.
    pub place: u16,
    /// The cards that this job wishes for.
    pub own: BTreeSet<Slot>,
    /// The cards that later jobs must leave alone: its own, and those of every older job.
    pub kept: BTreeSet<Slot>,
}

impl Notice {
    /// The notice of the next job in line, which wishes for the cards in `own`.
    pub fn next(&self, own: &BTreeSet<Slot>) -> Self {
        Self { place: self.place.saturating_add(1), own: own.clone(), kept: &self.kept | own }
    }

    pub fn is_of_the_first(&self) -> bool {
        self.place == 1
    }

    /// Whether the next job has to hear of this at once. A new place alone is not worth waking the
    /// whole line for, and travels with the next beat.
    pub fn is_news_after(&self, last: &Self) -> bool {
        self.kept != last.kept || self.is_of_the_first() != last.is_of_the_first()
    }

    /// The longest that the job stays silent. A job passes each beat on at once, and each place has
    /// a little longer than the one before. So the first job's beat reaches every other just before
    /// its own timer would, and no job wakes twice for one beat.
    pub fn beat(&self) -> Duration {
        FIRST_JOBS_BEAT + Duration::from_millis(self.place.into())
    }

    pub fn to_line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("plain data is valid JSON");
        line.push(b'\n');
        line
    }
}

/// A call to another job's ticket.
pub(super) struct Link {
    pub ticket: Ticket,
    pub connection: UnixStream,
    /// The latest that has come.
    pub notice: Option<Notice>,
    /// When the job counts as stopped, unless another notice has come by then.
    pub due: Instant,
    unread: Vec<u8>,
}

impl Link {
    /// Gives `None` if the job has left, or takes no more calls.
    pub fn open(ticket: Ticket) -> io::Result<Option<Self>> {
        let Call::Connected(connection) = ticket.call()? else { return Ok(None) };
        // There is no need to wait for a job that we can see is stopped.
        let pid = peer(&connection).and_then(|peer| u32::try_from(peer.pid).ok());
        let is_stopped = pid.map(activity) == Some(Activity::Stopped);
        let due = Instant::now() + if is_stopped { Duration::ZERO } else { GRACE };
        Ok(Some(Self { ticket, connection, notice: None, due, unread: Vec::new() }))
    }

    pub fn is_overdue(&self) -> bool {
        self.due <= Instant::now()
    }

    /// Reads what has come, without waiting. Gives false if the job has left, or if whatever holds
    /// its ticket is not one of our jobs.
    pub fn listen(&mut self) -> bool {
        let room = (MOST_BYTES - self.unread.len()) as u64;
        let read = (&self.connection).take(room).read_to_end(&mut self.unread);
        if let Some(end) = self.unread.iter().rposition(|&byte| byte == b'\n') {
            let last = self.unread[..end].rsplit(|&byte| byte == b'\n').next();
            self.notice = last.and_then(|line| serde_json::from_slice(line).ok());
            let Some(notice) = &self.notice else { return false };
            self.due = Instant::now() + notice.beat() + GRACE;
            self.unread.drain(..=end);
        }
        read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }
}
