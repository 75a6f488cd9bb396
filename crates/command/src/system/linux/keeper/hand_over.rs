//! How `run` gives the keeper what it is to hold, just before it becomes the program.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, IntoRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::net::{UnixListener, UnixStream};

use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};
use rustix::process::getpid;

use crate::system::linux::child::Child;
use crate::system::linux::sockets::{receive, send};

/// The byte that comes with each kind of descriptor, and the one after the last.
const JOB: u8 = b'j';
const CARD: u8 = b'c';
const OTHER: u8 = b'o';
const END: u8 = b'.';

#[derive(Default)]
pub struct Belongings {
    /// The socket that the job's processes call when they open their device.
    pub job: Option<UnixListener>,
    pub cards: Vec<UnixListener>,
    /// These are only kept open.
    pub others: Vec<OwnedFd>,
}

/// `warm` is a keeper that has a probe already. With `cuda_devices`, it gets one that has only
/// those cards open.
pub fn hand_over(
    belongings: Belongings,
    warm: Option<Child>,
    cuda_devices: Option<OsString>,
) -> io::Result<()> {
    if getpid().is_init() {
        return belongings.leave_to_the_program();
    }
    let keeper = match warm {
        Some(keeper) => keeper,
        None if belongings.job.is_some() => Child::keeper()?,
        None => return Ok(()),
    };
    keeper.detach(|mut socket, lifeline| {
        let Belongings { job, cards, others } = &belongings;
        let job = job.iter().map(|job| (JOB, job.as_fd()));
        let cards = cards.iter().map(|card| (CARD, card.as_fd()));
        let others = others.iter().map(AsFd::as_fd).chain([lifeline]).map(|it| (OTHER, it));
        for (kind, descriptor) in job.chain(cards).chain(others) {
            send(socket, &[kind], Some(descriptor))?;
        }
        socket.write_all(&[&[END], cuda_devices.unwrap_or_default().as_bytes()].concat())?;
        socket.shutdown(Shutdown::Write)?;
        // The keeper answers only when it holds everything.
        socket
            .read_exact(&mut [0])
            .map_err(|_| io::Error::other("it ran out of descriptors, or ended"))
    })
}

impl Belongings {
    /// The keeper's side of [`hand_over`].
    pub(super) fn receive(mut socket: &UnixStream) -> io::Result<(Self, Option<OsString>)> {
        let (mut belongings, mut kind) = (Self::default(), [0]);
        loop {
            match (receive(socket, &mut kind)?, kind) {
                ((_, Some(job)), [JOB]) => belongings.job = Some(job.into()),
                ((_, Some(card)), [CARD]) => belongings.cards.push(card.into()),
                ((_, Some(other)), _) => belongings.others.push(other),
                ((1, None), [END]) => break,
                _ => return Err(io::ErrorKind::UnexpectedEof.into()),
            }
        }
        let mut cuda_devices = Vec::new();
        socket.read_to_end(&mut cuda_devices)?;
        Ok((belongings, (!cuda_devices.is_empty()).then(|| OsString::from_vec(cuda_devices))))
    }

    /// A keeper would become the child of a container's first process, which might wait for it for
    /// ever. But every other process ends with that one, so it can hold the claim itself.
    fn leave_to_the_program(self) -> io::Result<()> {
        /// Scripts use the low numbers for their own ends.
        const LOWEST: i32 = 200;
        let listeners = self.job.into_iter().chain(self.cards).map(OwnedFd::from);
        for descriptor in listeners.chain(self.others) {
            let descriptor = fcntl_dupfd_cloexec(&descriptor, LOWEST).unwrap_or(descriptor);
            fcntl_setfd(&descriptor, FdFlags::empty())?;
            let _ = descriptor.into_raw_fd();
        }
        Ok(())
    }
}
