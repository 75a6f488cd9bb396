//! The tickets of the jobs that came earlier, and finding out which of those jobs still answer.

use std::collections::BTreeMap;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};
use std::{fmt, io};

use opencl_target_core::claim::{Call, PREFIX, Scope, call};

use super::ticket::{Heard, Reply, Ticket, hear};
use crate::system::linux::sockets::{await_input, for_each_name};

/// How many calls a ticket can leave unanswered. A job that has passed one over uses these up, so
/// that no other has to wait for it again until it has woken and answered them.
pub(super) const BACKLOG: i32 = 16;
/// A job that takes longer than this to answer is passed over.
const TIME_TO_ANSWER: Duration = Duration::from_millis(400);
/// After this, the jobs before a silent one are called too, since they are often stopped together.
const TIME_TO_ANSWER_ALONE: Duration = Duration::from_millis(40);
const MOST_CALLS_AT_ONCE: usize = 512;
/// After meeting this many jobs that have left, it is cheaper to list the tickets again.
const MOST_GONE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TicketName {
    pub scope: Scope,
    pub queue: u64,
    /// In nanoseconds, by the one clock that containers share.
    pub arrival: u64,
}

impl fmt::Display for TicketName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "wait/{:x}/{:x}/{:x}", self.scope.unwrap_or(0), self.queue, self.arrival)
    }
}

/// The tickets that are older than some job's.
pub(super) struct Line {
    scope: Scope,
    arrival: u64,
    /// For each queue, the times of arrival in order.
    queues: BTreeMap<u64, Vec<u64>>,
}

impl Line {
    pub fn before(scope: Scope, arrival: u64) -> Self {
        let mut queues = BTreeMap::<_, Vec<_>>::new();
        for_each_name(&format!("{PREFIX}wait/{:x}/", scope.unwrap_or(0)), |rest| {
            let number = |text| u64::from_str_radix(text, 16).ok();
            let numbers =
                rest.split_once('/').and_then(|(queue, time)| number(queue).zip(number(time)));
            if let Some((queue, time)) = numbers.filter(|&(_, time)| time < arrival) {
                queues.entry(queue).or_default().push(time);
            }
        });
        queues.values_mut().for_each(|times| times.sort_unstable());
        Self { scope, arrival, queues }
    }

    /// Each queue, with its length.
    pub fn queues(&self) -> Vec<(u64, usize)> {
        self.queues.iter().map(|(&queue, times)| (queue, times.len())).collect()
    }

    /// Calls the last job of `queue` that came before `time`, has not left, and has not been
    /// passed over.
    pub fn call_before(
        &mut self,
        queue: u64,
        mut time: u64,
    ) -> io::Result<Option<(TicketName, UnixStream)>> {
        let mut gone = 0;
        loop {
            let Some(times) = self.queues.get_mut(&queue) else { return Ok(None) };
            let Some(at) = times.partition_point(|&it| it < time).checked_sub(1) else {
                return Ok(None);
            };
            time = times[at];
            let name = TicketName { scope: self.scope, queue, arrival: time };
            match call(&name.to_string())? {
                Call::Connected(connection) => return Ok(Some((name, connection))),
                Call::Full => {}
                Call::Gone => {
                    times.remove(at);
                    gone += 1;
                    if gone == MOST_GONE {
                        *self = Self::before(self.scope, self.arrival);
                    }
                }
            }
        }
    }

    /// The reply of a job of `queue` that answers, the last if it can be had. While we wait for it,
    /// `own` goes on answering the jobs behind us.
    pub fn ask(
        &mut self,
        queue: u64,
        own: &mut Option<Ticket>,
    ) -> io::Result<Option<(Reply, UnixStream)>> {
        let (mut calls, mut time, mut wanted) = (Vec::new(), self.arrival, 1);
        loop {
            while calls.len() < wanted {
                match self.call_before(queue, time) {
                    Ok(Some((name, connection))) => {
                        time = name.arrival;
                        calls.push((name, connection));
                    }
                    // With no descriptor to spare, the rest are called in a later round.
                    Err(error) if calls.is_empty() => return Err(error),
                    Ok(None) | Err(_) => break,
                }
            }
            if calls.is_empty() {
                return Ok(None);
            }
            let is_last_chance = calls.len() < wanted || wanted == MOST_CALLS_AT_ONCE;
            let patience = if is_last_chance { TIME_TO_ANSWER } else { TIME_TO_ANSWER_ALONE };
            if let Some(reply) = first_reply(&mut calls, patience, own)? {
                return Ok(Some(reply));
            }
            if is_last_chance {
                std::mem::take(&mut calls).into_iter().for_each(|(name, _)| pass_over(name));
            }
            if !calls.is_empty() {
                wanted = (wanted * 8).min(MOST_CALLS_AT_ONCE);
            }
        }
    }
}

/// Waits for one of `calls` to be answered, and drops those whose job leaves.
fn first_reply(
    calls: &mut Vec<(TicketName, UnixStream)>,
    patience: Duration,
    own: &mut Option<Ticket>,
) -> io::Result<Option<(Reply, UnixStream)>> {
    let start = Instant::now();
    while !calls.is_empty() && start.elapsed() < patience {
        let connections = calls.iter().map(|(_, connection)| connection.as_fd());
        let sockets = connections.chain(own.as_ref().map(Ticket::listener));
        await_input(sockets, patience.saturating_sub(start.elapsed()));
        own.iter_mut().for_each(Ticket::serve);
        for (name, connection) in std::mem::take(calls) {
            match hear(&connection)? {
                Heard::Reply(reply) => return Ok(Some((reply, connection))),
                Heard::Nothing => calls.push((name, connection)),
                Heard::End => {}
            }
        }
    }
    Ok(None)
}

fn pass_over(silent: TicketName) {
    let name = silent.to_string();
    (0..=BACKLOG).all(|_| matches!(call(&name), Ok(Call::Connected(_))));
}
