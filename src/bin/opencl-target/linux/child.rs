//! A child process that cannot outlive us, nor leave a process of its own behind.
//!
//! It leads a process group, and holds one end of a pipe, its lifeline. When the other end
//! closes, however that comes about, the kernel kills the whole group.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, PidfdFlags, Resource, Rlimit, Signal, WaitIdOptions, getpid, kill_current_process_group,
    kill_process, kill_process_group, pidfd_open, setrlimit, setsid,
};

use super::fork::{adopts_orphans, close_all_but, exit, fork, fork_unseen, wait};
use super::status::{Activity, activity};
use crate::probe::Question;

/// A process that is stuck in a kernel driver cannot be ended, and is not waited for.
const TIME_TO_DIE: Duration = Duration::from_secs(2);

pub struct Child {
    /// `None` once it is no longer ours to signal.
    pid: Option<Pid>,
    /// The process that does the work, once it has said so.
    worker: Option<u32>,
    may_stay: bool,
    lifeline: Option<PipeWriter>,
    report: PipeReader,
    /// Its standard output and error.
    output: PipeReader,
    /// Whether the report, and the output, may bring more.
    is_open: [bool; 2],
    cpu_time: Duration,
}

impl Child {
    /// Answers `question`, and then waits to be ended. If it
    /// `may_stay`, it runs in a grandchild, which can be orphaned.
    pub fn spawn(question: &Question, may_stay: bool) -> io::Result<Self> {
        let (mut watched, lifeline) = io::pipe()?;
        let (report, report_end) = io::pipe()?;
        let (output, output_end) = io::pipe()?;
        let in_child = || {
            isolate(&watched, &report_end, &output_end);
            let mut work_and_wait = || {
                let _ = (&report_end).write_all(&std::process::id().to_ne_bytes());
                let _ = (&report_end).write_all(&question.report());
                // It may stay for long, and must not keep a disk mounted.
                let _ = std::env::set_current_dir("/");
                let _ = watched.read_to_end(&mut Vec::new());
                let _ = kill_current_process_group(Signal::KILL);
            };
            if may_stay { end_as(fork(work_and_wait)) } else { work_and_wait() }
        };
        let pid =
            if may_stay && adopts_orphans() { fork_unseen(in_child) } else { fork(in_child) }?;
        for pipe in [&report, &output] {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(Self {
            pid: Some(pid),
            worker: None,
            may_stay,
            lifeline: Some(lifeline),
            report,
            output,
            is_open: [true; 2],
            cpu_time: Duration::ZERO,
        })
    }

    /// The id of the process that does the work. Until there is one, `report` must not be read.
    fn worker(&mut self) -> Option<u32> {
        let mut id = [0; 4];
        if self.worker.is_none() && self.report.read_exact(&mut id).is_ok() {
            self.worker = Some(u32::from_ne_bytes(id));
        }
        self.worker
    }

    /// Adds what it has reported, and what it has printed, without waiting.
    pub fn read(&mut self, report: &mut Vec<u8>, output: &mut Vec<u8>) {
        if self.worker().is_some() {
            self.is_open[0] = read_available(&self.report, report);
        }
        self.is_open[1] = read_available(&self.output, output);
    }

    /// How much of the time just `elapsed` counts towards a hang. Time in which the probe was
    /// stopped, or waiting for a CPU, is not the driver's fault.
    pub fn time_to_charge(&mut self, elapsed: Duration) -> Duration {
        match self.worker().map(activity) {
            None | Some(Activity::Stopped) => Duration::ZERO,
            Some(Activity::Asleep) => elapsed,
            Some(Activity::Runnable(total)) => {
                total.saturating_sub(std::mem::replace(&mut self.cpu_time, total)).min(elapsed)
            }
        }
    }

    /// How it ended, if it has. It is not reaped, so that its id stays safe to signal.
    pub fn ending(&self) -> Option<ExitStatus> {
        let status = wait(self.pid?, WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).ok()??;
        let code = status.exit_status().map(|code| code << 8);
        code.or(status.terminating_signal()).map(ExitStatus::from_raw)
    }

    pub fn kill(&self) {
        if let Some(pid) = self.pid {
            // It may not have made its group yet.
            let _ = kill_process(pid, Signal::KILL);
            let _ = kill_process_group(pid, Signal::KILL);
        }
    }

    /// Lets the grandchild live on, as no child of ours. Gives its lifeline, and a handle that
    /// tells when it has ended.
    pub(super) fn let_stay(mut self) -> (Option<OwnedFd>, Option<OwnedFd>) {
        // It may not have been forked yet.
        let _ = rustix::io::ioctl_fionbio(&self.report, false);
        let worker = self.worker().and_then(|id| Pid::from_raw(id as _));
        let handle = worker.and_then(|worker| pidfd_open(worker, PidfdFlags::empty()).ok());
        if let Some(pid) = self.pid.take().filter(|_| !adopts_orphans()) {
            let _ = kill_process(pid, Signal::KILL);
            let _ = wait(pid, WaitIdOptions::empty());
        }
        (self.lifeline.take().map(OwnedFd::from), handle)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
        let Some(pid) = self.pid else { return };
        let start = Instant::now();
        // A grandchild cannot be waited for, but its end closes the pipe.
        while (self.ending().is_none() || self.may_stay && !is_closed(&self.report))
            && start.elapsed() < TIME_TO_DIE
        {
            std::thread::sleep(Duration::from_micros(50));
        }
        let _ = wait(pid, WaitIdOptions::NOHANG);
    }
}

/// Gives whether the pipe may bring more. A driver that prints without end cannot hold us here.
fn read_available(pipe: impl Read, into: &mut Vec<u8>) -> bool {
    const MOST_BYTES: usize = 1 << 20;
    match pipe.take(MOST_BYTES as u64).read_to_end(into) {
        Ok(count) => count == MOST_BYTES,
        Err(error) => error.kind() == io::ErrorKind::WouldBlock,
    }
}

/// Sleeps until one of the children writes or ends, but no longer than `patience`.
pub fn wait_for_news<'a>(children: impl Iterator<Item = &'a Child>, mut patience: Duration) {
    let mut pipes = Vec::new();
    for Child { report, output, is_open, .. } in children {
        let open = [report, output].into_iter().zip(is_open).filter(|(_, is_open)| **is_open);
        pipes.extend(open.map(|(pipe, _)| PollFd::new(pipe, PollFlags::IN)));
        // A dying process closes its pipes a moment before it can be waited for.
        if !is_open[0] {
            patience = Duration::from_millis(1);
        }
    }
    let _ = poll(&mut pipes, Timespec::try_from(patience).ok().as_ref());
}

fn is_closed(pipe: &impl AsFd) -> bool {
    poll(&mut [PollFd::new(pipe, PollFlags::empty())], Some(&Timespec::default())) == Ok(1)
}

/// Cuts a new child off from our terminal and descriptors, and ties it to its lifeline.
fn isolate(lifeline: &PipeReader, report: &PipeWriter, output: &PipeWriter) {
    /// The libc crate lacks it. It is the same on every architecture that Rust has.
    const F_SETSIG: i32 = 10;
    let _ = setsid();
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let lifeline_number = lifeline.as_raw_fd();
    // SAFETY: the descriptors are open, and each call gets the argument that it takes.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, c"opencl-probe".as_ptr());
        libc::dup2(output.as_raw_fd(), libc::STDOUT_FILENO);
        libc::dup2(output.as_raw_fd(), libc::STDERR_FILENO);
        close_all_but(&[1, 2, lifeline_number, report.as_raw_fd()]);
        libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
        libc::fcntl(lifeline_number, libc::F_SETOWN, -getpid().as_raw_pid());
        libc::fcntl(lifeline_number, F_SETSIG, libc::SIGKILL);
        libc::fcntl(lifeline_number, libc::F_SETFL, libc::O_ASYNC);
    }
    if is_closed(lifeline) {
        exit(1);
    }
}

/// Waits for a child, and ends in the same way.
fn end_as(child: io::Result<Pid>) {
    let _ = std::env::set_current_dir("/");
    let status = child.and_then(|child| wait(child, WaitIdOptions::empty())).ok().flatten();
    if let Some(signal) = status.and_then(|status| status.terminating_signal()) {
        // SAFETY: neither call has a precondition.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::kill(libc::getpid(), signal);
        }
    }
    exit(status.and_then(|status| status.exit_status()).unwrap_or(1))
}
