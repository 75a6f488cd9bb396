//! A child process that cannot outlive us, nor leave a process of its own behind.
//!
//! It leads a process group, and holds one end of a pipe, its lifeline. When the other end
//! closes, however that comes about, the kernel kills the whole group.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, getpid, kill_current_process_group,
    kill_process, kill_process_group, setrlimit, setsid, waitid,
};

use super::fork::{adopting_orphans, close_all_but, end_as, exit, fork, wait};
use super::keeper;
use super::process::rename;
use super::sockets::{await_input, has_hung_up};
use super::status::{Activity, activity};
use crate::system::Task;

/// A process that is stuck in a kernel driver cannot be ended, and is not waited for.
const TIME_TO_DIE: Duration = Duration::from_secs(2);

/// What a forked child does. It gives the bytes that the parent will read.
pub(super) type Work<'a> = &'a dyn Fn() -> Vec<u8>;

/// A probe, or the go-between of a keeper. A go-between starts the keeper and ends in the same way
/// as it does, so the caller can treat it like a probe. It exists so that it can be killed, which
/// leaves the keeper as a child of init and not of the program.
pub struct Child {
    /// `None` once it is no longer ours to signal.
    pid: Option<Pid>,
    /// The first thing that it reports: the id of the process that does the work, or the negated
    /// number of the error that kept that process from starting.
    worker: Option<i32>,
    lifeline: PipeWriter,
    /// A connection to the keeper, if this is a go-between.
    to_keeper: Option<UnixStream>,
    report: PipeReader,
    /// Its standard output and error.
    output: PipeReader,
    /// Whether the report, and the output, may bring more.
    is_open: [bool; 2],
    cpu_time: Duration,
}

impl Child {
    /// Answers `work`, and then waits to be ended. If it `may_stay`, it does so under a keeper.
    pub fn spawn(task: &impl Task, may_stay: bool) -> io::Result<Self> {
        Self::start(Some(&|| task.report()), may_stay)
    }

    /// The go-between of a keeper that has no probe.
    pub(super) fn keeper() -> io::Result<Self> {
        Self::start(None, true)
    }

    fn start(work: Option<Work>, has_keeper: bool) -> io::Result<Self> {
        let (watched, lifeline) = io::pipe()?;
        let (report, report_end) = io::pipe()?;
        let (output, output_end) = io::pipe()?;
        let (to_keeper, keepers_end) = has_keeper.then(UnixStream::pair).transpose()?.unzip();
        let program = getpid();
        let in_child = || {
            let mut kept = vec![report_end.as_raw_fd()];
            kept.extend(keepers_end.as_ref().map(AsRawFd::as_raw_fd));
            isolate(&watched, &output_end, kept);
            if let Some(socket) = keepers_end {
                go_between(program, work, &report_end, socket, &watched);
            }
            work.inspect(|work| answer(work, &report_end));
            let _ = (&watched).read_to_end(&mut Vec::new());
            let _ = kill_current_process_group(Signal::KILL);
        };
        // SAFETY: only probes open drivers.
        let pid = Some(unsafe { fork(in_child) }?);
        for pipe in [&report, &output] {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        let (worker, is_open, cpu_time) = (None, [true; 2], Duration::ZERO);
        Ok(Self { pid, worker, lifeline, to_keeper, report, output, is_open, cpu_time })
    }

    /// The id of the process that does the work. Until there is one, `report` must not be read.
    fn worker(&mut self) -> Option<u32> {
        let mut id = [0; 4];
        if self.worker.is_none() && self.report.read_exact(&mut id).is_ok() {
            self.worker = Some(i32::from_ne_bytes(id));
        }
        self.worker?.try_into().ok()
    }

    /// Why the process that was to do the work could not be started, as at a process limit.
    pub fn failure_to_start(&self) -> Option<io::Error> {
        self.worker.filter(|&id| id < 0).map(|id| io::Error::from_raw_os_error(-id))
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

    /// Lets the keeper live on as no child of ours, once `instruct` has given it its lifeline.
    pub(super) fn detach(
        mut self,
        instruct: impl FnOnce(&UnixStream, BorrowedFd) -> io::Result<()>,
    ) -> io::Result<()> {
        instruct(self.to_keeper.as_ref().expect("it has a keeper"), self.lifeline.as_fd())?;
        let pid = self.pid.take().expect("it is detached only once");
        adopting_orphans(false, || {
            let _ = kill_process(pid, Signal::KILL);
            let _ = wait(pid, WaitIdOptions::empty());
        });
        Ok(())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let Some(pid) = self.pid else { return };
        // The rest of its group becomes ours to reap, which leaves nothing for init.
        adopting_orphans(true, || {
            self.kill();
            let start = Instant::now();
            while self.ending().is_none() && start.elapsed() < TIME_TO_DIE {
                std::thread::sleep(Duration::from_micros(50));
            }
            let _ = wait(pid, WaitIdOptions::NOHANG);
            let ended = WaitIdOptions::EXITED | WaitIdOptions::NOHANG;
            while waitid(WaitId::Pgid(Some(pid)), ended).is_ok() && start.elapsed() < TIME_TO_DIE {
                std::thread::sleep(Duration::from_micros(50));
            }
        });
    }
}

/// Starts the keeper, and ends as the keeper does.
fn go_between(
    program: Pid,
    work: Option<Work>,
    report: &PipeWriter,
    socket: UnixStream,
    lifeline: &PipeReader,
) -> ! {
    let keep = || {
        let life = keeper::live(program, work, report, &socket, lifeline);
        life.unwrap_or_else(|error| report_no_start(&error, report));
    };
    // SAFETY: only the keeper's own child opens a driver.
    let keeper = unsafe { fork(keep) }.inspect_err(|error| report_no_start(error, report));
    // With our copy closed, `run` notices if the keeper ends.
    drop(socket);
    end_as(keeper.and_then(|pid| wait(pid, WaitIdOptions::empty())).ok().flatten())
}

/// Reports this process's id, and then the answer to `work`.
pub(super) fn answer(work: Work, mut report: &PipeWriter) {
    let _ = report.write_all(&std::process::id().to_ne_bytes());
    let _ = report.write_all(&work());
}

fn report_no_start(error: &io::Error, mut report: &PipeWriter) {
    let _ = report.write_all(&(-error.raw_os_error().unwrap_or(libc::EIO)).to_ne_bytes());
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
        pipes.extend(open.map(|(pipe, _)| pipe.as_fd()));
        // A dying process closes its pipes a moment before it can be waited for.
        if !is_open[0] {
            patience = Duration::from_millis(1);
        }
    }
    await_input(pipes, patience);
}

/// Cuts a new child off from our terminal and descriptors, and ties it to its lifeline.
fn isolate(lifeline: &PipeReader, output: &PipeWriter, mut kept: Vec<RawFd>) {
    /// The libc crate lacks it. It is the same on every architecture that Rust has.
    const F_SETSIG: i32 = 10;
    let _ = setsid();
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    rename("opencl-probe");
    let lifeline_number = lifeline.as_raw_fd();
    kept.extend([libc::STDOUT_FILENO, libc::STDERR_FILENO, lifeline_number]);
    // SAFETY: the descriptors are open, and each call gets the argument that it takes.
    unsafe {
        libc::dup2(output.as_raw_fd(), libc::STDOUT_FILENO);
        libc::dup2(output.as_raw_fd(), libc::STDERR_FILENO);
        close_all_but(&kept);
        libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
        libc::fcntl(lifeline_number, libc::F_SETOWN, -getpid().as_raw_pid());
        libc::fcntl(lifeline_number, F_SETSIG, libc::SIGKILL);
        libc::fcntl(lifeline_number, libc::F_SETFL, libc::O_ASYNC);
    }
    if has_hung_up(lifeline) {
        exit(1);
    }
}
