//! The keeper: a small process that holds descriptors open for exactly as long as the program
//! runs. The program cannot hold them itself, since it may close them or pass them on.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{PidfdFlags, WaitIdOptions, getpid, pidfd_open, setsid};

use super::child::Child;
use super::fork::{adopts_orphans, close_all_but, exit, fork, fork_unseen, wait};
use super::process::without_signals;
use super::status::start_time;

/// How often the keeper looks for the program on a kernel before 5.3, which cannot wake it.
const LOOK_EVERY: Duration = Duration::from_millis(20);

const TIME_TO_END: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// Keeps `descriptors` open, and `probes` alive, until this process or the program that it
/// becomes has ended.
pub fn keep_until_we_end(mut descriptors: Vec<OwnedFd>, probes: Vec<Child>) -> io::Result<()> {
    let (lifelines, probes): (Vec<_>, Vec<_>) = probes.into_iter().map(Child::let_stay).unzip();
    descriptors.extend(lifelines.into_iter().flatten());
    let probes: Vec<_> = probes.into_iter().flatten().collect();
    if descriptors.is_empty() {
        return Ok(());
    }
    let program = getpid();
    let handle = pidfd_open(program, PidfdFlags::empty()).ok();
    let started = if handle.is_none() { start_time(program) } else { None };
    let kept = descriptors.iter().chain(&probes).chain(&handle).map(AsRawFd::as_raw_fd);
    let kept: Vec<_> = kept.collect();
    let leave_the_job = || {
        let _ = setsid();
        let _ = std::env::set_current_dir("/");
        close_all_but(&kept);
        // SAFETY: the name is a C string.
        unsafe { libc::prctl(libc::PR_SET_NAME, c"opencl-keeper".as_ptr()) };
    };
    let await_the_end = || {
        match &handle {
            Some(handle) => while poll(&mut [PollFd::new(handle, PollFlags::IN)], None).is_err() {},
            None => {
                while started.is_some() && start_time(program) == started {
                    std::thread::sleep(LOOK_EVERY);
                }
            }
        }
        drop(descriptors);
        for probe in &probes {
            let _ = poll(&mut [PollFd::new(probe, PollFlags::IN)], Some(&TIME_TO_END));
        }
    };
    // A scheduler may signal every process of a job, and the program may take its time to end.
    without_signals(|| {
        if adopts_orphans() {
            let keep = || {
                leave_the_job();
                await_the_end();
            };
            return fork_unseen(keep).map(drop);
        }
        let parent = fork(|| {
            leave_the_job();
            exit(fork(await_the_end).err().and_then(|error| error.raw_os_error()).unwrap_or(0))
        })?;
        match wait(parent, WaitIdOptions::empty())?.and_then(|status| status.exit_status()) {
            Some(0) => Ok(()),
            code => Err(io::Error::from_raw_os_error(code.unwrap_or(libc::EINTR))),
        }
    })
}
