use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

/// Makes the process safe to work in, in ways that `exec` undoes by itself.
pub fn prepare_process() {
    extern "C" fn carry_on(_: c_int) {}
    // SAFETY: the calls get valid arguments, and the handler does nothing.
    unsafe {
        // Otherwise the next file that we open would become the closed stream.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR | libc::O_CLOEXEC);
            }
        }
        // A closed pipe or a full quota becomes an error. Ignoring the signal would outlive exec.
        for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
            if libc::signal(signal, carry_on as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

/// So that whatever a driver starts can be ended with it.
pub fn give_own_group(command: &mut Command) {
    command.process_group(0);
}

pub fn kill_group(leader: &mut Child) {
    // SAFETY: killpg has no precondition.
    unsafe { libc::killpg(leader.id() as libc::pid_t, libc::SIGKILL) };
    let _ = leader.kill();
}

pub fn kill_own_group() -> ! {
    // SAFETY: neither call has a precondition. A group has our id only if we lead it.
    unsafe {
        libc::killpg(libc::getpid(), libc::SIGKILL);
        libc::_exit(1)
    }
}

/// Takes standard output away from drivers, and keeps their crashes from leaving core files.
pub fn become_probe() -> io::Result<impl Write> {
    let report = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    // SAFETY: both descriptors are open, and the limit is a valid structure.
    unsafe {
        libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    Ok(report)
}
