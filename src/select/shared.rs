//! The one view of the machine that a process's threads share, and its recent answers.

use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::{Extent, Machine, Scan, SearchError, Selection};
use crate::opencl::{Api, CallError, Code};
use crate::query::{LONGEST_QUERY, Target, explain_no_match, local_rank};

const REMEMBERED_ANSWERS: usize = 64;

/// Also keeps threads out of PoCL's first `clGetDeviceIDs`, which is not thread-safe.
static SHARED: Mutex<Shared> =
    Mutex::new(Shared { machine: Machine::new(Api::LOADER), recent: VecDeque::new() });

struct Shared {
    machine: Machine,
    recent: VecDeque<Arc<Answer>>,
}

/// The outcome of searching for one target.
pub struct Answer {
    /// A plain target may be huge; only its start is kept.
    target: Box<[u8]>,
    extent: Extent,
    reuse: Reuse,
    pub outcome: Result<Selection, SearchError>,
    message: OnceLock<CString>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reuse {
    Always,
    WhileRankIs(Option<u64>),
    Never,
}

fn shared() -> MutexGuard<'static, Shared> {
    // A panic leaves nothing half-written: each fact is stored whole or not at all.
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn scan() -> Result<Arc<Scan>, CallError> {
    shared().machine.scan()
}

pub fn answer(text: &[u8], extent: Extent) -> Arc<Answer> {
    let mut shared = shared();
    if let Some(known) = shared.recent.iter().find(|known| known.answers(text, extent)) {
        return known.clone();
    }

    let mut reuse = Reuse::Always;
    let outcome = Target::read(text).map_err(SearchError::from).and_then(|target| {
        if let Target::Query(query) = &target
            && query.uses_rank()
        {
            reuse = Reuse::WhileRankIs(query.rank);
        }
        Ok(shared.machine.select(&target, extent)?)
    });
    let is_sound = outcome.as_ref().is_ok_and(|selection| selection.failures.is_empty());
    if !is_sound || text.len() > LONGEST_QUERY {
        reuse = Reuse::Never;
    }

    let target = text[..text.len().min(LONGEST_QUERY + 1)].into();
    let answer = Arc::new(Answer { target, extent, reuse, outcome, message: OnceLock::new() });
    if reuse != Reuse::Never {
        shared.recent.truncate(REMEMBERED_ANSWERS - 1);
        shared.recent.push_front(answer.clone());
    }
    answer
}

impl Answer {
    /// Whether searching for `text` now would give this answer again.
    pub fn answers(&self, text: &[u8], extent: Extent) -> bool {
        // An empty slice may dangle, and memcmp on such an address can be very slow.
        let is_same = self.target.len() == text.len() && (text.is_empty() || *self.target == *text);
        is_same
            && self.extent == extent
            && match self.reuse {
                Reuse::Always => true,
                Reuse::WhileRankIs(rank) => local_rank().is_ok_and(|now| now == rank),
                Reuse::Never => false,
            }
    }

    /// The selection if it holds a device, else the code that says why not.
    pub fn result(&self) -> Result<&Selection, Code> {
        match &self.outcome {
            Ok(selection) if !selection.found.is_empty() => Ok(selection),
            Ok(selection) => Err(selection
                .failures
                .first()
                .map_or(Code::DEVICE_NOT_FOUND, |first| first.error.code)),
            Err(SearchError::Target(_)) => Err(Code::INVALID_VALUE),
            Err(SearchError::Loader(error)) => Err(error.code),
        }
    }

    /// Why nothing was found, or what failed on the way. It is worked out only on demand,
    /// since it needs facts that a plain target does not.
    pub fn message(&self) -> &CString {
        self.message.get_or_init(|| {
            let message = match &self.outcome {
                Err(error) => error.to_string(),
                Ok(selection) if selection.found.is_empty() => match selection.trouble() {
                    Some(trouble) => format!(
                        "no device matches \"{}\", and a driver failed: {trouble}",
                        crate::printable::brief(&self.target)
                    ),
                    None => self.no_match().unwrap_or_else(|error| error.to_string()),
                },
                Ok(selection) => selection.trouble().unwrap_or_default(),
            };
            CString::new(message).unwrap_or_default()
        })
    }

    fn no_match(&self) -> Result<String, SearchError> {
        let mut target = Target::read(&self.target)?;
        if let (Target::Query(query), Reuse::WhileRankIs(rank)) = (&mut target, self.reuse) {
            query.rank = rank;
        }
        Ok(explain_no_match(&self.target, &target, &scan()?.inventory))
    }
}
