//! The keeper's own process, from before the program starts until after it has ended.

use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use opencl_target_core::device::CUDA_VARIABLE;
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitIdOptions, WaitOptions, getrlimit, kill_process, setrlimit,
};

use super::hand_over::{Received, receive};
use super::holding::{Job, LOOK_EVERY, Program};
use crate::system::linux::child::{Work, answer};
use crate::system::linux::fork::{close_all_but, end_as, fork, wait};
use crate::system::linux::process::{rename, without_signals};
use crate::system::linux::sockets::await_input;
use crate::variables::set_variable;

pub const KEEPER_NAME: &str = "opencl-keeper";
/// How long the probe stays after the job, so that the next launch finds the driver warm.
const LINGER: Duration = Duration::from_millis(100);

/// A child that has a driver open.
struct WarmProbe {
    pid: Pid,
    /// A connection to the probe. Closing it ends the probe, and it closes when the probe ends.
    tie: UnixStream,
}

/// Starts a probe for `work`, waits for `run` to hand over on `socket`, and stays for as long as
/// the job of `program` does. The probe must keep `lifeline` open, to be killed with us.
pub fn live(
    program: Pid,
    work: Option<Work>,
    report: &PipeWriter,
    socket: &UnixStream,
    lifeline: &PipeReader,
) -> io::Result<()> {
    rename(KEEPER_NAME);
    let own = [1, 2, lifeline.as_raw_fd(), report.as_raw_fd()];
    let probe = work.map(|work| WarmProbe::start(&own, || answer(work, report)));
    let mut probe = probe.transpose()?;
    while !await_input([socket.as_fd()], LOOK_EVERY) {
        // If the driver has crashed the probe, we end in the same way, so that `run` can say how.
        if let Some(status) =
            probe.as_ref().and_then(|it| wait(it.pid, WaitIdOptions::NOHANG).ok()?)
        {
            end_as(Some(status));
        }
    }

    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let Received { lifeline: _lifeline, job, cuda_devices } = receive(socket)?;
    let program = Program::new(program);
    // SAFETY: this installs no handler. It has the kernel reap each probe as it ends.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
    if let (Some(work), Some(cards)) = (work, cuda_devices) {
        let narrow = |wider| WarmProbe::in_place_of(wider, work, &cards, &own[..3]);
        probe = probe.map(narrow).transpose()?;
    }
    // The keeper may stay for long, and its folder could not be unmounted meanwhile.
    let _ = std::env::set_current_dir("/");
    // A scheduler may signal every process of a job, and the program may take its time to end.
    without_signals(|| {
        (&*socket).write_all(b"!")?;
        match job {
            Some(sockets) => Job::new(program, sockets).hold(),
            None => program.await_end(),
        }
        if let Some(WarmProbe { pid, tie }) = &probe
            && !await_input([tie.as_fd()], LINGER)
        {
            let _ = kill_process(*pid, Signal::KILL);
        }
        // The probes end before we do, so that init has only one process to reap.
        while rustix::process::wait(WaitOptions::empty()).is_ok() {}
        Ok(())
    })
}

impl WarmProbe {
    /// The child runs `work`, with only the descriptors in `kept`.
    fn start(kept: &[RawFd], work: impl FnOnce()) -> io::Result<Self> {
        let (tie, mut its_end) = UnixStream::pair()?;
        let in_child = || {
            rename("opencl-probe");
            // SAFETY: this child uses only the kept descriptors, and never returns.
            unsafe { close_all_but(&[kept, &[0, its_end.as_raw_fd()]].concat()) };
            work();
            let _ = std::env::set_current_dir("/");
            let _ = its_end.read_to_end(&mut Vec::new());
        };
        // SAFETY: the keeper opens no driver.
        Ok(Self { pid: unsafe { fork(in_child) }?, tie })
    }

    /// An open process keeps NVIDIA's cards from being reset, so only the chosen ones stay open.
    /// The `wider` probe ends when the new one has them, so they never go cold.
    fn in_place_of(wider: Self, work: Work, cards: &OsStr, kept: &[RawFd]) -> io::Result<Self> {
        Self::start(&[kept, &[wider.tie.as_raw_fd()]].concat(), || {
            // SAFETY: this probe has opened nothing yet.
            unsafe { set_variable(CUDA_VARIABLE, Some(cards)) };
            work();
            drop(wider);
        })
    }
}
