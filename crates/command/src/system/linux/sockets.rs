//! What claims and the keeper need of Unix sockets, beyond the standard library.

use std::io::ErrorKind;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{SocketFlags, accept_with};

/// A socket that others call, and the calls that it has taken.
pub struct Door {
    pub listener: UnixListener,
    pub callers: Vec<UnixStream>,
    /// Whether a call had to be left waiting, as for lack of descriptors.
    pub is_jammed: bool,
    is_closed: bool,
}

impl Door {
    pub fn new(listener: UnixListener) -> Self {
        Self { listener, callers: Vec::new(), is_jammed: false, is_closed: false }
    }

    /// Takes the calls that are waiting, and gives whether there were any.
    pub fn let_in(&mut self) -> bool {
        let before = self.callers.len();
        self.is_jammed = loop {
            match accept_with(&self.listener, SocketFlags::NONBLOCK | SocketFlags::CLOEXEC) {
                Ok(caller) => self.callers.push(caller.into()),
                Err(error) => break error.kind() != ErrorKind::WouldBlock,
            }
        };
        self.callers.len() > before
    }

    /// Calls that are already waiting can still be let in.
    pub fn refuse_calls(&mut self) {
        self.is_closed = rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Read).is_ok();
    }

    /// What to sleep on, to be woken by a call. A jammed door has none, since the call that is
    /// waiting would end every sleep at once. Its owner tries again after a while.
    pub fn bell(&self) -> Option<BorrowedFd<'_>> {
        (!self.is_jammed && !self.is_closed).then(|| self.listener.as_fd())
    }
}

pub fn has_hung_up(connection: &impl AsFd) -> bool {
    poll(&mut [PollFd::new(connection, PollFlags::empty())], Some(&Timespec::default())) == Ok(1)
}

/// Sleeps until one of `descriptors` can be read, and gives whether one can.
pub fn await_input<'a>(
    descriptors: impl IntoIterator<Item = BorrowedFd<'a>>,
    patience: Duration,
) -> bool {
    await_input_or_end(descriptors, [], Some(patience))
}

/// Sleeps until one of `inputs` can be read or one of `connections` ends, and gives whether so.
pub fn await_input_or_end<'a>(
    inputs: impl IntoIterator<Item = BorrowedFd<'a>>,
    connections: impl IntoIterator<Item = BorrowedFd<'a>>,
    patience: Option<Duration>,
) -> bool {
    let inputs = inputs.into_iter().map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
    let ends = connections.into_iter().map(|it| PollFd::from_borrowed_fd(it, PollFlags::empty()));
    let patience = patience.and_then(|it| Timespec::try_from(it).ok());
    poll(&mut Vec::from_iter(inputs.chain(ends)), patience.as_ref()).is_ok_and(|ready| ready > 0)
}

/// Who began to listen on the other end. The process id is 0 if it is in another namespace.
pub fn peer(connection: &UnixStream) -> Option<libc::ucred> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let (socket, mut size) = (connection.as_raw_fd(), size_of_val(&peer) as libc::socklen_t);
    // SAFETY: the answer has the size that we give.
    let status = unsafe {
        libc::getsockopt(
            socket,
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut size,
        )
    };
    (status == 0).then_some(peer)
}
