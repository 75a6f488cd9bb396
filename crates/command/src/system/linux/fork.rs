//! Forks children that never return into our code, and that the program never sees.

use std::io;
use std::os::fd::RawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustix::process::{
    Pid, Resource, WaitId, WaitIdOptions, WaitIdStatus, child_subreaper, getpid, getrlimit,
    set_child_subreaper, waitid,
};

/// Runs `work` in a child. There is no exec, so replacing our binary cannot disturb a launch.
///
/// # Safety
/// This process has no other thread. The command starts none, but a driver may, so it must not
/// have opened one.
pub unsafe fn fork(work: impl FnOnce()) -> io::Result<Pid> {
    // SAFETY: the caller's promise.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        pid => Pid::from_raw(pid)
            .map_or_else(|| exit(catch_unwind(AssertUnwindSafe(work)).is_err().into()), Ok),
    }
}

/// Ends a child without running drivers' exit handlers, which are slow and may crash.
pub fn exit(status: i32) -> ! {
    // SAFETY: the call has no precondition.
    unsafe { libc::_exit(status) }
}

/// Ends this process in the way in which a child of it ended.
pub fn end_as(status: Option<WaitIdStatus>) -> ! {
    if let Some(signal) = status.and_then(|status| status.terminating_signal()) {
        // SAFETY: neither call has a precondition.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::kill(libc::getpid(), signal);
        }
    }
    exit(status.and_then(|status| status.exit_status()).unwrap_or(1))
}

/// How a child ended, if it has.
pub fn wait(child: Pid, options: WaitIdOptions) -> io::Result<Option<WaitIdStatus>> {
    let options = options | WaitIdOptions::EXITED;
    Ok(rustix::io::retry_on_intr(|| waitid(WaitId::Pid(child), options))?)
}

/// Runs `work` while orphans do, or do not, become our children. The program gets the setting
/// that we were started with.
pub fn adopting_orphans(adopts: bool, work: impl FnOnce()) {
    let before = child_subreaper().ok().flatten();
    let _ = set_child_subreaper(adopts.then(getpid));
    work();
    let _ = set_child_subreaper(before);
}

/// Closes every descriptor but those in `kept`.
///
/// # Safety
/// The values that own the other descriptors are never used or dropped again. That holds in the
/// work of a [`fork`], which ends the process without returning.
pub unsafe fn close_all_but(kept: &[RawFd]) {
    /// Closing them one by one is the way of kernels before 5.9, whose limits are seldom higher.
    const MOST_CLOSED_SINGLY: u64 = 1 << 16;
    let mut kept: Vec<_> = kept.iter().map(|&descriptor| descriptor as u32).collect();
    kept.sort_unstable();
    let starts = [0].into_iter().chain(kept.iter().map(|descriptor| descriptor + 1));
    for (start, end) in starts.zip(kept.iter().copied().chain([u32::MAX])) {
        // SAFETY: the caller's promise.
        unsafe {
            if start < end && libc::syscall(libc::SYS_close_range, start, end - 1, 0) != 0 {
                let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
                let end = end.min(limit.min(MOST_CLOSED_SINGLY) as u32);
                (start..end).for_each(|descriptor| _ = libc::close(descriptor as RawFd));
            }
        }
    }
}
