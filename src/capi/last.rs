//! Each thread's recent answers. The latest explains a failure, and all of them answer a repeated
//! target without taking a lock.

use std::cell::{Cell, OnceCell};
use std::ffi::{CStr, CString, c_char};
use std::mem::ManuallyDrop;

use crate::context::Failure;
use crate::opencl::Code;
use crate::os;
use crate::query::{Dialect, Extent, LONGEST_QUERY, Selection};
use crate::select::{DeviceHandle, Error, Outcome, search};

const MOST_ANSWERS: usize = 64;

pub struct Answer {
    target: Box<[u8]>,
    asked: (Dialect, Extent),
    outcome: Outcome,
    message: OnceCell<CString>,
}

#[derive(Default)]
struct Recent {
    /// The latest comes last. They are boxed so that reordering them is cheap.
    #[expect(clippy::vec_box)]
    answers: Vec<Box<Answer>>,
    /// The last error, unless it is the latest answer's.
    reason: Option<CString>,
}

thread_local! {
    // It has no destructor of its own, so it still works in `atexit` handlers.
    static RECENT: Cell<ManuallyDrop<Option<Box<Recent>>>> =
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

fn swap(recent: Option<Box<Recent>>) -> Option<Box<Recent>> {
    ManuallyDrop::into_inner(RECENT.replace(ManuallyDrop::new(recent)))
}

fn with_recent<T>(work: impl FnOnce(&mut Recent) -> T) -> T {
    let mut recent = swap(None).unwrap_or_else(|| {
        // This fails only in a thread that is already ending.
        let _ = AT_THREAD_EXIT.try_with(|_| ());
        Box::default()
    });
    let result = work(&mut recent);
    swap(Some(recent));
    result
}

impl Answer {
    fn new(target: &[u8], asked: (Dialect, Extent)) -> Self {
        let mut outcome = search(target, asked.0, asked.1);
        // A plain target may be huge, and is not worth a copy.
        outcome.inputs.take_if(|_| target.len() > LONGEST_QUERY);
        let target = if outcome.inputs.is_some() { target.into() } else { Box::default() };
        Self { target, asked, outcome, message: OnceCell::new() }
    }

    /// Whether searching for `target` now would give this answer again.
    fn answers(&self, target: &[u8], asked: (Dialect, Extent)) -> bool {
        // An empty slice may dangle, and memcmp on such an address can be very slow.
        self.target.len() == target.len()
            && self.asked == asked
            && (target.is_empty() || *self.target == *target)
            && self.outcome.inputs.as_ref().is_some_and(|inputs| inputs.are_current())
    }

    pub fn result(&self) -> Result<&Selection<DeviceHandle>, &Error> {
        self.outcome.result.as_ref()
    }

    pub fn devices(&self) -> Result<&[DeviceHandle], Code> {
        self.result().map(Selection::devices).map_err(|error| Code(error.code()))
    }

    /// Why nothing was found, or what failed on the way.
    pub fn message(&self) -> &CStr {
        self.message.get_or_init(|| {
            let message = match self.result() {
                Ok(selection) => selection.trouble().unwrap_or_default(),
                Err(error) => error.to_string(),
            };
            CString::new(message).unwrap_or_default()
        })
    }
}

/// Searches for `target`, shows the answer to `read`, and keeps it as the last outcome.
pub fn select<T>(target: &[u8], asked: (Dialect, Extent), read: impl FnOnce(&Answer) -> T) -> T {
    with_recent(|Recent { answers, reason }| {
        match answers.iter().rposition(|answer| answer.answers(target, asked)) {
            Some(index) if index + 1 == answers.len() => {}
            Some(index) => answers[index..].rotate_left(1),
            None => {
                // Nothing is dropped before the search ends: `target` may point into a message.
                let answer = Box::new(Answer::new(target, asked));
                answers.retain(|answer| answer.outcome.inputs.is_some());
                answers.drain(..answers.len().saturating_sub(MOST_ANSWERS - 1));
                answers.push(answer);
            }
        }
        *reason = None;
        read(&answers[answers.len() - 1])
    })
}

pub fn succeed() {
    with_recent(|recent| recent.reason = Some(CString::default()));
}

pub fn fail(Failure { code, mut reason }: Failure) -> Code {
    reason.retain(|&byte| byte != 0);
    with_recent(|recent| recent.reason = CString::new(reason).ok());
    code
}

/// Valid until this thread's next outcome.
pub fn message() -> *const c_char {
    with_recent(|Recent { answers, reason }| {
        let latest = || answers.last().map(|answer| answer.message());
        reason.as_deref().or_else(latest).unwrap_or(c"").as_ptr()
    })
}
