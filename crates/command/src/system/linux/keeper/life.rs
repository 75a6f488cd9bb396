//! The keeper's own process, from before the program starts until after it has ended.

use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use opencl_target_core::device::CUDA_VARIABLE;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{
    Pid, PidfdFlags, Resource, Rlimit, Signal, WaitIdOptions, WaitOptions, getrlimit, kill_process,
    pidfd_open, setrlimit, test_kill_process,
};

use super::hand_over::Belongings;
use crate::system::linux::child::{Work, answer};
use crate::system::linux::fork::{close_all_but, end_as, fork, wait};
use crate::system::linux::process::{rename, without_signals};
use crate::system::linux::sockets::{accept_all, await_input, has_hung_up};
use crate::system::linux::status::is_zombie;
use crate::variables::set_variable;

/// How long the probe stays after the program, so that the next launch finds the driver warm.
const LINGER: Duration = Duration::from_millis(100);
/// How often to look at a process whose end cannot wake us, as on a kernel before 5.3.
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// A child that has a driver open.
struct WarmProbe {
    pid: Pid,
    /// It ends when this closes, and its own end closes when it ends.
    tie: UnixStream,
}

/// Starts a probe for `work`, waits for `run` to send its belongings on `socket`, and holds
/// them for `program`. The probe must keep `lifeline` open, to be killed with us.
pub fn live(
    program: Pid,
    work: Option<Work>,
    report: &PipeWriter,
    socket: &UnixStream,
    lifeline: &PipeReader,
) -> io::Result<()> {
    rename("opencl-keeper");
    let own = [1, 2, lifeline.as_raw_fd(), report.as_raw_fd()];
    let probe = work.map(|work| WarmProbe::start(&own, || answer(work, report)));
    let mut probe = probe.transpose()?;
    while !await_input([socket.as_fd()], LOOK_EVERY) {
        // `run` learns from our own end how a driver crashed.
        if let Some(status) =
            probe.as_ref().and_then(|it| wait(it.pid, WaitIdOptions::NOHANG).ok()?)
        {
            end_as(Some(status));
        }
    }

    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let (belongings, cuda_devices) = Belongings::receive(socket)?;
    let handle = pidfd_open(program, PidfdFlags::empty()).ok();
    // SAFETY: this installs no handler. It has the kernel reap each probe as it ends.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
    if let (Some(work), Some(cards)) = (work, cuda_devices) {
        let narrow = |wider| WarmProbe::in_place_of(wider, work, &cards, &own[..3]);
        probe = probe.map(narrow).transpose()?;
    }
    // It may stay for long, and must not keep a disk mounted.
    let _ = std::env::set_current_dir("/");
    // A scheduler may signal every process of a job, and the program may take its time to end.
    without_signals(|| {
        (&*socket).write_all(b"!")?;
        let _lifeline = hold(belongings, program, handle);
        if let Some(WarmProbe { pid, tie }) = &probe
            && !await_input([tie.as_fd()], LINGER)
        {
            let _ = kill_process(*pid, Signal::KILL);
        }
        // We outlast our probes, so that only this process is left for init.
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

/// Holds the claim until the program has ended, and so has every process that called the job's
/// socket. Gives back the descriptors that are no part of the claim.
fn hold(belongings: Belongings, program: Pid, handle: Option<OwnedFd>) -> Option<OwnedFd> {
    let (mut members, mut watchers, mut is_running) = (Vec::new(), Vec::new(), true);
    let Belongings { mut job, cards, mut others } = belongings;
    while is_running || !members.is_empty() {
        let listeners = job.iter().chain(&cards).map(AsFd::as_fd);
        let inputs = listeners.chain(handle.iter().filter(|_| is_running).map(AsFd::as_fd));
        let inputs = inputs.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
        let ends = members.iter().chain(&watchers).map(|it| PollFd::new(it, PollFlags::empty()));
        let patience =
            Timespec::try_from(LOOK_EVERY).ok().filter(|_| handle.is_none() && is_running);
        let _ = poll(&mut Vec::from_iter(inputs.chain(ends)), patience.as_ref());

        is_running = is_running && !has_ended(program, handle.as_ref());
        members.extend(job.iter().flat_map(accept_all));
        // Waiting jobs learn of our end by their connection's.
        watchers.extend(cards.iter().flat_map(accept_all));
        for connections in [&mut members, &mut watchers] {
            connections.retain(|connection| !has_hung_up(connection));
        }
        // No call can come after this, so none is taken for a member's and then lost.
        if let Some(job) = job.take_if(|_| !is_running && members.is_empty()) {
            let _ = rustix::net::shutdown(&job, rustix::net::Shutdown::Read);
            members.extend(accept_all(&job));
        }
    }
    drop(cards);
    // The lifeline comes last, and closing it would kill us.
    others.pop()
}

fn has_ended(program: Pid, handle: Option<&OwnedFd>) -> bool {
    match handle {
        Some(handle) => await_input([handle.as_fd()], Duration::ZERO),
        None => test_kill_process(program) == Err(Errno::SRCH) || is_zombie(program),
    }
}
