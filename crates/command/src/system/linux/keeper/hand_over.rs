//! How `run` gives the keeper what it is to hold, just before it becomes the program.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::net::{UnixListener, UnixStream};

use opencl_target_core::os::{receive_descriptor, send_descriptor};
use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};
use rustix::process::getpid;

use crate::system::linux::child::Child;

/// The byte that comes with each kind of descriptor.
const LIFELINE: u8 = b'l';
const DOOR: u8 = b'd';
const MEMBERSHIP: u8 = b'm';
const CARD: u8 = b'c';
const OUTER_JOB: u8 = b'o';
/// The byte that follows the last descriptor.
const END: u8 = b'.';

/// The sockets that make up a job.
pub struct JobSockets {
    /// The socket that the job's members are connected to.
    pub door: UnixListener,
    /// The connection to `door` that the program and its children inherit.
    pub membership: OwnedFd,
    pub cards: Vec<UnixListener>,
    /// A job that shares out the cards of another is a member of that one.
    pub outer_job: Option<OwnedFd>,
}

/// What the keeper gets.
pub(super) struct Received {
    /// When this closes, the kernel kills the keeper and its probes.
    pub lifeline: OwnedFd,
    pub job: Option<JobSockets>,
    pub cuda_devices: Option<OsString>,
}

/// `warm` is the go-between of a keeper that has a probe already. With `cuda_devices`, the keeper
/// replaces that probe with one that has only those cards open.
pub fn hand_over(
    job: Option<JobSockets>,
    warm: Option<Child>,
    cuda_devices: Option<OsString>,
) -> io::Result<()> {
    // A keeper would become the child of a container's first process, which might wait for it for
    // ever. But every other process ends with that one, so it can hold the claim itself.
    if getpid().is_init() {
        return job.iter().flat_map(JobSockets::labelled).try_for_each(|(_, it)| bequeath(it));
    }
    let go_between = match warm {
        Some(go_between) => go_between,
        None if job.is_some() => Child::keeper()?,
        None => return Ok(()),
    };
    go_between.detach(|mut socket, lifeline| {
        send_descriptor(socket, LIFELINE, lifeline)?;
        for (label, descriptor) in job.iter().flat_map(JobSockets::labelled) {
            send_descriptor(socket, label, descriptor)?;
        }
        socket.write_all(&[&[END], cuda_devices.unwrap_or_default().as_bytes()].concat())?;
        socket.shutdown(Shutdown::Write)?;
        // The keeper answers only when it holds everything.
        socket
            .read_exact(&mut [0])
            .map_err(|_| io::Error::other("it ran out of descriptors, or ended"))
    })?;
    job.map_or(Ok(()), |job| bequeath(job.membership.as_fd()))
}

/// The keeper's side of [`hand_over`].
pub(super) fn receive(mut socket: &UnixStream) -> io::Result<Received> {
    let mut all = Vec::new();
    while let (label, Some(descriptor)) = receive_descriptor(socket)? {
        all.push((label, descriptor));
    }
    let mut cuda_devices = Vec::new();
    socket.read_to_end(&mut cuda_devices)?;
    let cuda_devices = (!cuda_devices.is_empty()).then(|| OsString::from_vec(cuda_devices));

    let mut take = |wanted| Some(all.remove(all.iter().position(|it| it.0 == wanted)?).1);
    let lifeline = take(LIFELINE).ok_or(io::ErrorKind::UnexpectedEof)?;
    let job = take(DOOR).zip(take(MEMBERSHIP)).map(|(door, membership)| JobSockets {
        door: door.into(),
        membership,
        outer_job: take(OUTER_JOB),
        cards: std::iter::from_fn(|| take(CARD)).map(UnixListener::from).collect(),
    });
    Ok(Received { lifeline, job, cuda_devices })
}

impl JobSockets {
    fn labelled(&self) -> impl Iterator<Item = (u8, BorrowedFd<'_>)> {
        let cards = self.cards.iter().map(|card| (CARD, card.as_fd()));
        let outer_job = self.outer_job.iter().map(|it| (OUTER_JOB, it.as_fd()));
        [(DOOR, self.door.as_fd()), (MEMBERSHIP, self.membership.as_fd())]
            .into_iter()
            .chain(cards)
            .chain(outer_job)
    }
}

/// Leaves a copy of `descriptor` open for the program to inherit.
fn bequeath(descriptor: BorrowedFd) -> io::Result<()> {
    /// Scripts use the low numbers for their own ends.
    const LOWEST: i32 = 300;
    let copy = fcntl_dupfd_cloexec(descriptor, LOWEST).or_else(|_| rustix::io::dup(descriptor))?;
    fcntl_setfd(&copy, FdFlags::empty())?;
    let _ = copy.into_raw_fd();
    Ok(())
}
