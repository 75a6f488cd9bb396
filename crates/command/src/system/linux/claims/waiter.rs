//! One job's way from its arrival to its cards.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use opencl_target_core::claim::{Call, call_holder};
use opencl_target_core::device::ClaimName;

use super::ahead::Ahead;
use super::notice::{FIRST_JOBS_BEAT, Notice};
use super::ticket::{Ticket, line};
use super::wish::{Claim, Wish};
use crate::system::linux::sockets::{Door, await_input_or_end};

/// How soon to try again for a card whose holder let go just after we tried.
const RETRY_AFTER: Duration = Duration::from_millis(10);
/// How long past its deadline a job waits to hear from the older ones. Without this, `--wait 0`
/// would give up on a free card merely because other jobs had been started at the same time.
const OVERTIME: Duration = Duration::from_secs(2);

/// A job that is in line. Dropping it lets the next one move up.
pub struct Waiter {
    wish: Wish,
    ticket: Ticket,
    door: Door,
    ahead: Ahead,
    /// `None` until we have heard from the older jobs.
    notice: Option<Notice>,
    last_spoke: Instant,
}

/// Lets a job that has to line up again keep its place.
#[derive(Clone, Copy)]
pub struct Place(Ticket);

impl Waiter {
    pub fn line_up(wish: Wish, earlier: Option<Place>) -> io::Result<Self> {
        let mut ticket = earlier.map_or(Ticket::new(wish.scope), |Place(ticket)| ticket);
        ticket.count = wish.count;
        // The ticket is shown before the line is read, so of two jobs that come together, the later
        // one finds the earlier.
        let mut listener = ticket.open()?;
        let line = line(wish.scope);
        if let Some(later) = line.last().and_then(|&last| ticket.after_one_from_the_future(last)) {
            ticket = later;
            listener = ticket.open()?;
        }
        let (door, ahead) = (Door::new(listener), Ahead::new(ticket, &line)?);
        Ok(Self { wish, ticket, door, ahead, notice: None, last_spoke: Instant::now() })
    }

    pub fn wish(&self) -> &Wish {
        &self.wish
    }

    pub fn leave(self) -> Wish {
        self.wish
    }

    pub fn place(&self) -> Place {
        Place(self.ticket)
    }

    /// Takes the cards as soon as they are free, and no older job wishes for them. Gives `None` at
    /// the deadline.
    pub fn wait(&mut self, deadline: Option<Instant>) -> io::Result<Option<Claim>> {
        let slots = self.wish.slots();
        loop {
            let (mut held, mut next, mut last_moment) = (Vec::new(), None, deadline);
            match self.ahead.notice()? {
                Some(older) => {
                    match self.wish.take(&older.kept)? {
                        Ok(claim) => return Ok(Some(claim)),
                        Err(names) => held = names,
                    }
                    next = Some(older.next(&slots));
                }
                None => last_moment = deadline.and_then(|it| it.checked_add(OVERTIME)),
            }
            self.speak(next);
            if last_moment.is_some_and(|it| it <= Instant::now()) {
                return Ok(None);
            }
            self.sleep(&held, last_moment)?;
        }
    }

    /// Sends our notice to our callers, if it has changed, a caller is new, or a beat is near.
    fn speak(&mut self, next: Option<Notice>) {
        let has_changed = next
            .as_ref()
            .is_some_and(|next| self.notice.as_ref().is_none_or(|last| next.is_news_after(last)));
        self.notice = next.or(self.notice.take());
        let has_new_caller = self.door.let_in();
        if has_changed || has_new_caller || self.last_spoke.elapsed() >= FIRST_JOBS_BEAT / 2 {
            self.last_spoke = Instant::now();
            if let Some(line) = self.notice.as_ref().map(Notice::to_line) {
                // A caller that has been stopped for long is cut off, and calls again later.
                self.door.callers.retain(|mut caller| caller.write_all(&line).is_ok());
            }
        }
    }

    /// Sleeps until an older job speaks or leaves, someone calls, one of the `held` names is let
    /// go, or a timer runs out.
    fn sleep(&self, held: &[ClaimName], last_moment: Option<Instant>) -> io::Result<()> {
        let beat = self.notice.as_ref().map_or(FIRST_JOBS_BEAT, Notice::beat);
        let timers = [self.ahead.due(), last_moment].into_iter().flatten();
        let wake = timers.fold(self.last_spoke + beat, Instant::min);
        let mut patience = wake.saturating_duration_since(Instant::now());
        let mut holders = Vec::<UnixStream>::new();
        for &name in held {
            match call_holder(self.wish.scope, name)? {
                Call::Connected(connection) => holders.push(connection),
                // The next beat finds out if a holder that takes no more calls has gone.
                Call::Full => {}
                Call::Gone => patience = patience.min(RETRY_AFTER),
            }
        }
        let inputs = self.ahead.connections().chain(self.door.bell());
        await_input_or_end(inputs, holders.iter().map(AsFd::as_fd), Some(patience));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line_up(scope: u64, cards: &[u64], count: usize) -> Waiter {
        let cards = cards.iter().map(|&name| (name as usize, vec![ClaimName::Whole(name)]));
        Waiter::line_up(Wish { scope: Some(scope), cards: cards.collect(), count }, None).unwrap()
    }

    fn at_once(mut waiter: Waiter) -> Option<Claim> {
        waiter.wait(Some(Instant::now())).unwrap()
    }

    #[test]
    fn a_job_keeps_its_cards_from_later_ones_through_a_job_that_wants_others() {
        let scope = fastrand::u64(..);
        let held = at_once(line_up(scope, &[1, 7], 2)).unwrap();
        let waiting = [line_up(scope, &[1, 2], 2), line_up(scope, &[7], 1)]
            .map(|mut it| std::thread::spawn(move || it.wait(None).unwrap().unwrap().devices));
        assert!(at_once(line_up(scope, &[2], 1)).is_none());
        assert_eq!(at_once(line_up(scope, &[2, 3], 1)).unwrap().devices, [3]);
        drop(held);
        assert_eq!(waiting.map(|it| it.join().unwrap()), [vec![1, 2], vec![7]]);
    }

    #[test]
    fn a_job_that_does_not_answer_is_passed_over() {
        let scope = fastrand::u64(..);
        let silent = line_up(scope, &[1], 1);
        assert_eq!(at_once(line_up(scope, &[1], 1)).unwrap().devices, [1]);
        assert_eq!(at_once(silent).unwrap().devices, [1]);
    }
}
