//! Remembers each thread's last search.
//!
//! That serves two ends. `opencl_target_last_error` needs it, to explain a failure after the call
//! has returned. And a program that selects in a loop gets the same answer again without parsing
//! its target or taking a lock.

use std::cell::{Cell, OnceCell};
use std::ffi::{CStr, CString, c_char};
use std::mem::ManuallyDrop;

use opencl_target_core::opencl::Code;
use opencl_target_core::os;
use opencl_target_core::query::{Dialect, Extent, LONGEST_QUERY, summary};

use crate::context::StatusError;
use crate::select::{DeviceHandle, Error, Search, Selection, search};

pub struct KeptSearch {
    target: Box<[u8]>,
    asked: (Dialect, Extent),
    search: Search,
    message: OnceCell<CString>,
}

#[derive(Default)]
struct ThreadState {
    answer: Option<KeptSearch>,
    /// The message of a failure that was no search, such as a failed build. When this is `None`,
    /// the last error is the message of `answer`.
    reason: Option<CString>,
}

thread_local! {
    // A thread-local with a destructor is gone by the time that `atexit` handlers run, and those
    // may select too. So `STATE` has no destructor, and `AT_THREAD_EXIT` frees it.
    static STATE: Cell<ManuallyDrop<Option<Box<ThreadState>>>> =
        const { Cell::new(ManuallyDrop::new(None)) };
    static AT_THREAD_EXIT: Release = const { Release };
}

struct Release;

impl Drop for Release {
    fn drop(&mut self) {
        if !os::thread_ends_before_atexit() {
            drop(swap(None));
        }
    }
}

fn swap(state: Option<Box<ThreadState>>) -> Option<Box<ThreadState>> {
    ManuallyDrop::into_inner(STATE.replace(ManuallyDrop::new(state)))
}

fn with_state<T>(work: impl FnOnce(&mut ThreadState) -> T) -> T {
    let mut state = swap(None).unwrap_or_else(|| {
        // This fails only in a thread that is already ending.
        let _ = AT_THREAD_EXIT.try_with(|_| ());
        Box::default()
    });
    let result = work(&mut state);
    swap(Some(state));
    result
}

impl KeptSearch {
    fn new(target: &[u8], asked: (Dialect, Extent)) -> Self {
        let mut search = search(target, asked.0, asked.1);
        // A plain target may be of any length. A huge one is not worth copying, so its search is
        // not kept for reuse.
        search.inputs.take_if(|_| target.len() > LONGEST_QUERY);
        let target = if search.inputs.is_some() { target.into() } else { Box::default() };
        Self { target, asked, search, message: OnceCell::new() }
    }

    /// Whether searching for `target` now would give this answer again.
    fn answers(&self, target: &[u8], asked: (Dialect, Extent)) -> bool {
        // An empty slice may dangle, and memcmp on such an address can be very slow.
        self.target.len() == target.len()
            && self.asked == asked
            && (target.is_empty() || *self.target == *target)
            && self.search.inputs.as_ref().is_some_and(|inputs| inputs.are_current())
    }

    pub fn result(&self) -> Result<&Selection<DeviceHandle>, &Error> {
        self.search.result.as_ref()
    }

    pub fn devices(&self) -> Result<&[DeviceHandle], Code> {
        self.result().map(Selection::devices).map_err(|error| Code(error.code()))
    }

    /// Why nothing was found, or what failed on the way.
    pub fn message(&self) -> &CStr {
        self.message.get_or_init(|| {
            let message = match self.result() {
                Ok(selection) => summary(selection.passed_over()).unwrap_or_default(),
                Err(error) => error.to_string(),
            };
            CString::new(message).unwrap_or_default()
        })
    }
}

/// Searches for `target`, shows the answer to `read`, and keeps it as the last outcome.
pub fn select<T>(
    target: &[u8],
    asked: (Dialect, Extent),
    read: impl FnOnce(&KeptSearch) -> T,
) -> T {
    with_state(|ThreadState { answer, reason }| {
        let answer = match answer {
            Some(answer) if answer.answers(target, asked) => answer,
            // A caller may pass the text of the last error as its target. So the old answer, which
            // owns that text, is dropped only after the new search has ended.
            _ => answer.insert(KeptSearch::new(target, asked)),
        };
        *reason = None;
        read(answer)
    })
}

pub fn succeed() {
    with_state(|state| state.reason = Some(CString::default()));
}

pub fn fail(StatusError { code, mut reason }: StatusError) -> Code {
    reason.retain(|&byte| byte != 0);
    with_state(|state| state.reason = CString::new(reason).ok());
    code
}

/// Shows `read` the error of this thread's last call, if that call was a search that failed.
#[cfg(feature = "python")]
pub fn with_search_error<T>(read: impl FnOnce(Option<&Error>) -> T) -> T {
    with_state(|ThreadState { answer, reason }| {
        read(answer.as_ref().filter(|_| reason.is_none()).and_then(|it| it.result().err()))
    })
}

/// The last error's text, which stays valid until this thread's next selection or build.
pub fn message() -> *const c_char {
    with_state(|ThreadState { answer, reason }| {
        let latest = || answer.as_ref().map(KeptSearch::message);
        reason.as_deref().or_else(latest).unwrap_or(c"").as_ptr()
    })
}
