//! Each thread's last outcome. It explains a failure, and answers a repeated target without
//! taking a lock.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::mem::ManuallyDrop;
use std::sync::Arc;

use crate::context::Failure;
use crate::opencl::Code;
use crate::select::{self, Answer, Extent};

enum Last {
    Success,
    Answer(Arc<Answer>),
    Failure(CString),
}

thread_local! {
    // It has no destructor of its own, so it still works in `atexit` handlers.
    static LAST: Cell<ManuallyDrop<Last>> = const { Cell::new(ManuallyDrop::new(Last::Success)) };
    static AT_THREAD_EXIT: Release = const { Release };
}

struct Release;

impl Drop for Release {
    fn drop(&mut self) {
        // The main thread's destructors run before `atexit` handlers, which may ask for it.
        #[cfg(target_os = "linux")]
        // SAFETY: neither call has a precondition.
        if unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() } {
            return;
        }
        drop(swap(Last::Success));
    }
}

fn swap(last: Last) -> Last {
    ManuallyDrop::into_inner(LAST.replace(ManuallyDrop::new(last)))
}

fn release_at_thread_exit() {
    // This fails only in a thread that is already ending.
    let _ = AT_THREAD_EXIT.try_with(|_| ());
}

/// Searches for `target`, shows the answer to `read`, and keeps it as the last outcome.
pub fn select<T>(target: &[u8], extent: Extent, read: impl FnOnce(&Answer) -> T) -> T {
    let answer = match swap(Last::Success) {
        Last::Answer(answer) if answer.answers(target, extent) => answer,
        // Held until the search ends: `target` may point into its message.
        _earlier => {
            release_at_thread_exit();
            select::answer(target, extent)
        }
    };
    let result = read(&answer);
    swap(Last::Answer(answer));
    result
}

pub fn succeed() {
    swap(Last::Success);
}

pub fn fail(Failure { code, mut reason }: Failure) -> Code {
    reason.retain(|&byte| byte != 0);
    release_at_thread_exit();
    swap(Last::Failure(CString::new(reason).unwrap_or_default()));
    code
}

/// Valid until this thread's next outcome.
pub fn message() -> *const c_char {
    let last = swap(Last::Success);
    let message = match &last {
        Last::Success => c"".as_ptr(),
        Last::Answer(answer) => answer.message().as_ptr(),
        Last::Failure(reason) => reason.as_ptr(),
    };
    swap(last);
    message
}
