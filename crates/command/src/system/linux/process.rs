//! Sets this process up, and at the end turns it into the program. The program inherits our signal
//! settings and descriptors, so whatever we change has to be something that `exec` undoes.

use std::env::{split_paths, var_os};
use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::process::getpid;

use super::fork::exit;

/// What the program is to inherit for SIGCHLD.
static CHILD_DISPOSITION: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

/// Where the text of our arguments starts, and its length.
static ARGUMENTS: (AtomicPtr<c_char>, AtomicUsize) =
    (AtomicPtr::new(null_mut()), AtomicUsize::new(0));

/// Makes the process safe to work in, in ways that `exec` undoes, and gives its arguments. With
/// `no_main`, the standard library has them only under glibc.
///
/// # Safety
/// These are the arguments that the C library gave `main`.
#[cfg_attr(test, expect(dead_code))]
pub unsafe fn start(count: c_int, arguments: *const *const c_char) -> Vec<OsString> {
    extern "C" fn carry_on(_: c_int) {}
    extern "C" fn end(signal: c_int) {
        exit(128 + signal);
    }
    // SAFETY: the calls get valid arguments, and the handlers are safe at any moment.
    unsafe {
        // Otherwise the next file that we open would become the closed stream.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR | libc::O_CLOEXEC);
            }
        }
        // A closed pipe or a full quota becomes an error. Ignoring the signal would outlive exec.
        catch(&[libc::SIGPIPE, libc::SIGXFSZ], carry_on);
        // A container's first process gets only the signals that it catches.
        if getpid().is_init() {
            catch(&[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM], end);
        }
        // While this is ignored, the kernel reaps a probe before we have learnt how it ended.
        CHILD_DISPOSITION.store(libc::signal(libc::SIGCHLD, libc::SIG_DFL), Ordering::Relaxed);

        let each = (0..count as usize).map(|index| CStr::from_ptr(*arguments.add(index)));
        let length = each.clone().map(|argument| argument.count_bytes() + 1).sum();
        ARGUMENTS.0.store((*arguments).cast_mut(), Ordering::Relaxed);
        ARGUMENTS.1.store(length, Ordering::Relaxed);
        each.map(|argument| OsStr::from_bytes(argument.to_bytes()).to_owned()).collect()
    }
}

/// Catches those of `signals` that are not being ignored.
///
/// # Safety
/// `handler` is safe to run at any moment.
unsafe fn catch(signals: &[c_int], handler: extern "C" fn(c_int)) {
    for &signal in signals {
        // SAFETY: the caller's promise.
        unsafe {
            if libc::signal(signal, handler as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

/// Gives a child its own name and command line, so that `ps` does not show it as the job.
pub fn rename(name: &str) {
    let (start, length) =
        (ARGUMENTS.0.load(Ordering::Relaxed), ARGUMENTS.1.load(Ordering::Relaxed));
    let name = CString::new(name).expect("a name holds no NUL");
    // SAFETY: the kernel lays the arguments end to end, and we have our own copy of them.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, name.as_ptr());
        if length > 0 {
            start.write_bytes(0, length);
            start.copy_from_nonoverlapping(name.as_ptr(), name.count_bytes().min(length - 1));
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

/// The file that [`run_program`] would start, or the error that it would give.
pub fn locate_program(program: &OsStr) -> io::Result<PathBuf> {
    let check = |path: PathBuf| {
        access(&path, Access::EXEC_OK)?;
        if path.is_file() { Ok(path) } else { Err(io::Error::from(Errno::ACCESS)) }
    };
    if program.as_bytes().contains(&b'/') {
        return check(program.into());
    }
    let mut error = io::Error::from(Errno::NOENT);
    // This is where the C library looks when PATH is not set.
    let dirs = var_os("PATH").unwrap_or("/bin:/usr/bin".into());
    for dir in split_paths(&dirs).filter(|_| !program.is_empty()) {
        match check(dir.join(program)) {
            Ok(path) => return Ok(path),
            Err(refusal) if refusal.kind() == io::ErrorKind::PermissionDenied => error = refusal,
            Err(_) => {}
        }
    }
    Err(error)
}

pub fn find_program(program: &OsStr) -> Option<PathBuf> {
    locate_program(program).ok()
}

/// The name of the program that started us.
pub fn parent_name() -> Option<String> {
    let file = format!("/proc/{}/comm", std::os::unix::process::parent_id());
    Some(std::fs::read_to_string(file).ok()?.trim().into())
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
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, before.as_ptr(), null_mut()) };
    result
}
