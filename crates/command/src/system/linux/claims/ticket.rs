//! A ticket is a waiting job's place in line. It is the name of a socket, so it needs no file, and
//! it goes when the job does.

use std::io;
use std::os::unix::net::UnixListener;
use std::time::Duration;

use opencl_target_core::claim::{Call, PREFIX, Scope, call, take};
use rustix::time::{ClockId, clock_gettime};

/// Tickets sort by their arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    /// In nanoseconds since the machine started. Unlike the date, this clock never steps back.
    arrival: u64,
    /// How many cards the job needs.
    pub count: usize,
    pub scope: Scope,
}

impl Ticket {
    pub fn new(scope: Scope) -> Self {
        Self { arrival: now(), count: 1, scope }
    }

    /// Shows the ticket to other jobs, for as long as the result is open.
    pub fn open(&mut self) -> io::Result<UnixListener> {
        loop {
            match take(&self.name())? {
                Some(listener) => return Ok(listener),
                None => self.arrival += 1,
            }
        }
    }

    /// A container may have a clock of its own that runs ahead of ours. If the `last` ticket in the
    /// line is from our future, this gives a ticket that comes just after it.
    pub fn after_one_from_the_future(self, last: Self) -> Option<Self> {
        let arrival = last.arrival.checked_add(1)?;
        (last.arrival > now().max(self.arrival)).then_some(Self { arrival, ..self })
    }

    pub fn age(self) -> Duration {
        Duration::from_nanos(now().saturating_sub(self.arrival))
    }

    pub fn call(self) -> io::Result<Call> {
        call(&self.name())
    }

    fn name(self) -> String {
        format!("{}{:x}/{}", line_name(self.scope), self.arrival, self.count)
    }
}

/// Every ticket for the cards of `scope`, oldest first. Where the kernel's table of sockets cannot
/// be read there seem to be none, and so every job takes itself for the first.
pub(super) fn line(scope: Scope) -> Vec<Ticket> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let start = format!(" @{PREFIX}{}", line_name(scope));
    let table = String::from_utf8_lossy(&table);
    let tickets = table.split(&start).skip(1).filter_map(|rest| {
        let (arrival, count) = rest.lines().next()?.split_once('/')?;
        let (arrival, count) = (u64::from_str_radix(arrival, 16).ok()?, count.parse().ok()?);
        Some(Ticket { arrival, count, scope })
    });
    let mut tickets: Vec<_> = tickets.collect();
    tickets.sort_unstable();
    // The table has a ticket's name again for each call to it.
    tickets.dedup();
    tickets
}

fn line_name(scope: Scope) -> String {
    format!("line/{:x}/", scope.unwrap_or(0))
}

fn now() -> u64 {
    Duration::try_from(clock_gettime(ClockId::Boottime)).map_or(0, |time| time.as_nanos() as u64)
}
