//! Keeps a waiting job in touch with the nearest older job that answers.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Instant;

use super::notice::{Link, Notice};
use super::ticket::{Ticket, line};

/// Each link takes a descriptor. Past this many, some stopped jobs are no longer listened to.
const MOST_LINKS: usize = 32;

pub(super) struct Ahead {
    own: Ticket,
    /// The nearest job comes first, and only the last one answers. The others are stopped, and we
    /// listen to them so that they get their place back when they continue.
    links: Vec<Link>,
    /// Whether no older job answers.
    is_first: bool,
    /// Tickets that ended a call without a notice. Calling them again could go on for ever.
    mute: Vec<Ticket>,
}

impl Ahead {
    /// `line` is every ticket, as just listed.
    pub fn new(own: Ticket, line: &[Ticket]) -> io::Result<Self> {
        let mut ahead = Self { own, links: Vec::new(), is_first: false, mute: Vec::new() };
        ahead.call_next(line)?;
        Ok(ahead)
    }

    /// What the older jobs wish for. Gives `None` while a call waits for its first answer.
    pub fn notice(&mut self) -> io::Result<Option<Notice>> {
        self.links.retain_mut(|link| {
            let is_there = link.listen();
            if !is_there && link.notice.is_none() {
                self.mute.push(link.ticket);
            }
            // Listing the tickets is the one step that takes longer in a long line, so spare it.
            self.is_first |= !is_there && link.notice.as_ref().is_some_and(Notice::is_of_the_first);
            is_there
        });
        match self.links.iter().position(|link| !link.is_overdue()) {
            Some(nearest) => {
                self.links.truncate(nearest + 1);
                self.is_first = false;
            }
            None if self.is_first => {}
            None => self.call_next(&line(self.own.scope))?,
        }
        // Stopped jobs count for our place, so that the job behind us finds them when we leave.
        let of_no_job = Notice { place: self.links.len() as u16, ..Notice::default() };
        Ok(self.followed().map_or(Some(of_no_job), |link| link.notice.clone()))
    }

    /// When [`notice`](Self::notice) is worth calling again, if nothing comes on the connections.
    pub fn due(&self) -> Option<Instant> {
        self.followed().map(|link| link.due)
    }

    pub fn connections(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.links.iter().map(|link| link.connection.as_fd())
    }

    fn followed(&self) -> Option<&Link> {
        self.links.last().filter(|_| !self.is_first)
    }

    /// Calls the nearest job that is older than all those which we have called.
    fn call_next(&mut self, line: &[Ticket]) -> io::Result<()> {
        let oldest_called = self.links.last().map_or(self.own, |link| link.ticket);
        let older = line.iter().rev().filter(|&it| *it < oldest_called && !self.mute.contains(it));
        for &ticket in older {
            let Some(link) = Link::open(ticket)? else { continue };
            if self.links.len() == MOST_LINKS {
                self.links.remove(MOST_LINKS / 2);
            }
            let may_answer = !link.is_overdue();
            self.links.push(link);
            if may_answer {
                return Ok(());
            }
        }
        self.is_first = true;
        Ok(())
    }
}
