//! Forks children that never return into our code, and that the program never sees.

use std::io;
use std::os::fd::RawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustix::process::{Pid, WaitId, WaitIdOptions, WaitIdStatus, child_subreaper, getpid, waitid};

/// Whether an orphan would become our child again, as it does for a container's first process.
pub fn adopts_orphans() -> bool {
    getpid().is_init() || child_subreaper().is_ok_and(|reaper| reaper.is_some())
}

/// Runs `work` in a child. There is no exec, so replacing our binary cannot disturb a launch.
pub fn fork(work: impl FnOnce()) -> io::Result<Pid> {
    // SAFETY: there is no other thread.
    run_in_child(unsafe { libc::fork() }, work)
}

/// As [`fork`], for a child that cannot be got rid of. It has no exit signal, so the program's
/// `wait` passes over it.
pub fn fork_unseen(work: impl FnOnce()) -> io::Result<Pid> {
    // SAFETY: with no flags this is a fork. The C library's note of its thread id goes stale, so
    // such a child only waits, or forks again.
    run_in_child(
        unsafe { libc::syscall(libc::SYS_clone, 0usize, 0usize, 0usize, 0usize, 0usize) } as _,
        work,
    )
}

fn run_in_child(pid: libc::pid_t, work: impl FnOnce()) -> io::Result<Pid> {
    if pid < 0 {
        return Err(io::Error::last_os_error());
    }
    Pid::from_raw(pid)
        .map_or_else(|| exit(catch_unwind(AssertUnwindSafe(work)).is_err().into()), Ok)
}

/// Ends a child without running drivers' exit handlers, which are slow and may crash.
pub fn exit(status: i32) -> ! {
    // SAFETY: the call has no precondition.
    unsafe { libc::_exit(status) }
}

/// How a child ended, if it has.
pub fn wait(child: Pid, options: WaitIdOptions) -> io::Result<Option<WaitIdStatus>> {
    let unseen_too = WaitIdOptions::from_bits_retain(libc::__WALL as u32);
    let options = options | WaitIdOptions::EXITED | unseen_too;
    Ok(rustix::io::retry_on_intr(|| waitid(WaitId::Pid(child), options))?)
}

/// In a child: closes every descriptor but those in `kept`.
pub fn close_all_but(kept: &[RawFd]) {
    let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for descriptor in open.collect::<Vec<RawFd>>().into_iter().filter(|it| !kept.contains(it)) {
        // SAFETY: a child ends without dropping the values that own these.
        unsafe { libc::close(descriptor) };
    }
}
