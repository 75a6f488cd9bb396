//! This process: how it starts, and how it becomes the program.

use std::env::{split_paths, var_os};
use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::fs::{Access, access};

/// What the program is to inherit for SIGCHLD.
static CHILD_DISPOSITION: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

/// Makes the process safe to work in, in ways that `exec` undoes, and gives its arguments. With
/// `no_main`, the standard library has them only under glibc.
///
/// # Safety
/// `arguments` holds `count` C strings.
#[cfg_attr(test, expect(dead_code))]
pub unsafe fn start(count: c_int, arguments: *const *const c_char) -> Vec<OsString> {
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
        // While this is ignored, the kernel reaps a probe before we have learnt how it ended.
        CHILD_DISPOSITION.store(libc::signal(libc::SIGCHLD, libc::SIG_DFL), Ordering::Relaxed);

        let each = (0..count as usize).map(|index| CStr::from_ptr(*arguments.add(index)));
        each.map(|argument| OsStr::from_bytes(argument.to_bytes()).to_owned()).collect()
    }
}

pub fn set_variable(name: &str, value: Option<&OsStr>) {
    // SAFETY: there is no other thread.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
}

/// Becomes `program`, looked up as a shell would. Returns only if that fails.
pub fn run_program(program: &[OsString]) -> io::Error {
    let strings = program.iter().filter_map(|argument| CString::new(argument.as_bytes()).ok());
    let strings: Vec<_> = strings.collect();
    let list: Vec<_> = strings.iter().map(|it| it.as_ptr()).chain([std::ptr::null()]).collect();
    // SAFETY: the disposition is the one that we started with. The list ends with NULL, and has
    // a first argument.
    unsafe {
        libc::signal(libc::SIGCHLD, CHILD_DISPOSITION.load(Ordering::Relaxed));
        libc::execvp(list[0], list.as_ptr());
    }
    io::Error::last_os_error()
}

/// The file that [`run_program`] would start.
pub fn find_program(program: &OsStr) -> Option<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Some(program.into());
    }
    let is_program = |path: &PathBuf| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    split_paths(&var_os("PATH")?).map(|dir| dir.join(program)).find(is_program)
}

/// Holds signals back until `work` is done.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::sigprocmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
    }
    let result = work();
    // SAFETY: as above.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
    result
}
