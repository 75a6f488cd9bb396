//! A waiting job's socket, on which it tells whoever calls what it wishes for.
//!
//! A job that is stopped cannot wake the one behind it, so a queue needs a clock. If every waiter
//! had its own, a long queue would keep a core busy. So each waiter passes one timer on to the
//! next, and at each tick the kernel wakes only the first of them that is not stopped.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use opencl_target_core::claim::take;
use opencl_target_core::device::ClaimName;
use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
    timerfd_gettime, timerfd_settime,
};

use super::line::{BACKLOG, TicketName};
use crate::system::linux::sockets::{accept_all, receive, send};

const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };
const TIMER_EVENT: u64 = 1;
/// Enough for the names of two thousand cards.
const LONGEST_ANSWER: usize = 1 << 15;

pub(super) struct Ticket {
    pub name: TicketName,
    listener: UnixListener,
    callers: Vec<UnixStream>,
    names: BTreeSet<ClaimName>,
    timer: Timer,
    events: OwnedFd,
    /// Whether the timer has ticked, here or for a caller, since this was last cleared.
    pub has_ticked: bool,
}

struct Timer {
    /// When the job that made it arrived. The oldest timer replaces the others.
    born: u64,
    descriptor: OwnedFd,
}

/// What a waiting job says to a caller.
pub(super) struct Reply {
    pub names: Vec<ClaimName>,
    timer: Timer,
}

/// What has come on a connection to a ticket.
pub(super) enum Heard {
    Reply(Reply),
    Nothing,
    /// The job has left, or is not one of ours.
    End,
}

impl Ticket {
    pub fn take(mut name: TicketName, names: BTreeSet<ClaimName>) -> io::Result<Self> {
        let listener = loop {
            match take(&name.to_string())? {
                Some(listener) => break listener,
                None => name.arrival += 1,
            }
        };
        rustix::net::listen(&listener, BACKLOG)?;
        let descriptor = timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?;
        let timer = Timer { born: name.arrival, descriptor };
        let events = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        timer.restart()?;
        timer.join(&events)?;
        Ok(Self { name, listener, callers: Vec::new(), names, timer, events, has_ticked: false })
    }

    pub fn listener(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }

    /// Answers new callers, and forgets those that have hung up. A caller sends a byte to pass on
    /// a tick.
    pub fn serve(&mut self) {
        for caller in Vec::from_iter(accept_all(&self.listener)) {
            self.reply_to(&caller);
            self.callers.push(caller);
        }
        self.callers.retain(|mut caller| match caller.read(&mut [0; 64]) {
            Ok(count) => {
                self.has_ticked |= count > 0;
                count > 0
            }
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        });
    }

    fn reply_to(&self, caller: &UnixStream) {
        let numbers = [&self.timer.born].into_iter().chain(&self.names);
        let bytes: Vec<_> = numbers.flat_map(|number| number.to_be_bytes()).collect();
        // A caller that does not listen loses only its own answer.
        let _ = send(caller, &bytes, Some(self.timer.descriptor.as_fd()));
    }

    /// Takes over the timer of a job before us in our queue, if it is the older, and passes it on.
    pub fn adopt(&mut self, Reply { names, timer }: Reply) {
        let is_our_queue = names.iter().eq(&self.names);
        if is_our_queue
            && timer.born < self.timer.born
            && timer.is_real()
            && timer.join(&self.events).is_ok()
        {
            let _ = epoll::delete(&self.events, &self.timer.descriptor);
            self.timer = timer;
            self.callers.iter().for_each(|caller| self.reply_to(caller));
        }
    }

    /// Sleeps until a call, a tick, or input on one of the `watched`, and then serves callers.
    pub fn sleep(&mut self, watched: &[UnixStream], patience: Duration) -> io::Result<()> {
        let sockets =
            || watched.iter().chain(&self.callers).map(AsFd::as_fd).chain([self.listener()]);
        sockets().try_for_each(|it| {
            epoll::add(&self.events, it, EventData::new_u64(0), EventFlags::IN)
        })?;
        let mut events = Vec::with_capacity(8);
        let patience = Timespec::try_from(patience).ok();
        // Being stopped and continued ends the call with an error, which is only a wake-up.
        let _ = epoll::wait(
            &self.events,
            rustix::buffer::spare_capacity(&mut events),
            patience.as_ref(),
        );
        sockets().try_for_each(|socket| epoll::delete(&self.events, socket))?;
        if events.iter().any(|event| { event.data }.u64() == TIMER_EVENT) {
            self.timer.restart()?;
            self.has_ticked = true;
        }
        self.serve();
        Ok(())
    }
}

impl Timer {
    /// Another user may have sent any descriptor.
    fn is_real(&self) -> bool {
        timerfd_gettime(&self.descriptor).is_ok()
    }

    fn restart(&self) -> io::Result<()> {
        let once = Itimerspec { it_interval: Timespec::default(), it_value: TICK };
        Ok(timerfd_settime(&self.descriptor, TimerfdTimerFlags::empty(), &once).map(drop)?)
    }

    fn join(&self, events: &OwnedFd) -> io::Result<()> {
        let flags = EventFlags::IN | EventFlags::EXCLUSIVE;
        Ok(epoll::add(events, &self.descriptor, EventData::new_u64(TIMER_EVENT), flags)?)
    }
}

pub(super) fn hear(connection: &UnixStream) -> io::Result<Heard> {
    let mut bytes = [0; LONGEST_ANSWER];
    let (length, descriptor) = match receive(connection, &mut bytes) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(Heard::Nothing),
        Err(error) if error.kind() == ErrorKind::ConnectionReset => return Ok(Heard::End),
        received => received?,
    };
    let mut numbers = bytes[..length].as_chunks().0.iter().map(|&it| u64::from_be_bytes(it));
    Ok(match numbers.next().zip(descriptor) {
        Some((born, descriptor)) => {
            Heard::Reply(Reply { names: numbers.collect(), timer: Timer { born, descriptor } })
        }
        None => Heard::End,
    })
}
