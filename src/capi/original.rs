//! The two functions of the header-only library, which report by printing.

use std::ffi::{CStr, c_char};
use std::io::{IsTerminal, stderr, stdout};
use std::sync::{Mutex, PoisonError};

use cl_sys::{cl_device_id, cl_platform_id};

use super::{c_string, environment_target, last, put_found};
use crate::guard::{guard, tell, tell_on};
use crate::query::TARGET_VARIABLE;
use crate::select::{Answer, Extent, Found, SearchError};

/// Selects a device and its platform. With no match both are set to NULL, silently.
///
/// A plain target, one without `=`, `<` or `>`, selects the first device whose
/// CL_DEVICE_VERSION contains it; NULL and "" select the first device. Any other target is a
/// query, such as "type=gpu, memory>=8GB | type=cpu". A malformed query selects nothing and is
/// explained on stderr. Either output may be NULL.
///
/// A driver that fails is passed over with a warning on stderr. If nothing else matches, or
/// the loader fails, this prints why on standard output and calls abort().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_str(
    platform_id: *mut cl_platform_id,
    device_id: *mut cl_device_id,
    target: *mut c_char,
) {
    // SAFETY: the target is NULL or a C string.
    let target = unsafe { c_string(target) }.map_or(&[][..], CStr::to_bytes);
    let found = guard(|| select(target, false), |bug| internal_error(&bug));
    // SAFETY: each output is NULL or writable.
    unsafe { put_found(found, platform_id, device_id) };
}

/// As opencl_target_str, with the value that OPENCL_TARGET has now; unset means "".
/// A value that matches nothing is also explained on stderr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_env(
    platform_id: *mut cl_platform_id,
    device_id: *mut cl_device_id,
) {
    let select = || {
        // SAFETY: C programs may not change the environment beside a call that reads it.
        let target = unsafe { environment_target() };
        select(&target, !target.is_empty())
    };
    let found = guard(select, |bug| internal_error(&bug));
    // SAFETY: each output is NULL or writable.
    unsafe { put_found(found, platform_id, device_id) };
}

fn select(target: &[u8], typed_by_a_person: bool) -> Option<Found> {
    last::select(target, Extent::First, |answer| {
        let message = || answer.message().to_string_lossy();
        let selection = match &answer.outcome {
            Ok(selection) => selection,
            Err(SearchError::Loader(_)) => internal_error(&message()),
            Err(SearchError::Target(_)) => {
                report(&message(), typed_by_a_person);
                return None;
            }
        };
        let found = selection.found.first().copied();
        match (found, selection.failures.is_empty()) {
            (Some(_), false) => warn(answer),
            (None, false) => internal_error(&message()),
            (None, true) if typed_by_a_person => report(&message(), true),
            (_, true) => {}
        }
        found
    })
}

fn report(message: &str, from_environment: bool) {
    if from_environment {
        tell(format_args!("{TARGET_VARIABLE}: {message}"));
    } else {
        tell(message);
    }
}

/// Warns of each trouble once, since programs select in loops.
fn warn(answer: &Answer) {
    const MOST_REMEMBERED: usize = 16;
    static WARNED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let trouble = answer.message().to_string_lossy().into_owned();
    let mut warned = WARNED.lock().unwrap_or_else(PoisonError::into_inner);
    if !warned.contains(&trouble) {
        tell(format_args!("warning: passed over {trouble}"));
        warned.truncate(MOST_REMEMBERED - 1);
        warned.insert(0, trouble);
    }
}

fn internal_error(cause: &str) -> ! {
    let message = format!("internal error: {cause}");
    // A stream whose reader has gone must not turn the abort into a quiet SIGPIPE.
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN)
    };
    flush_c_stdout();
    tell_on(stdout(), &message);
    if !(stdout().is_terminal() && stderr().is_terminal()) {
        tell(&message);
    }
    // SAFETY: abort has no precondition.
    unsafe { libc::abort() }
}

fn flush_c_stdout() {
    // Flushing every stream would wait for a thread that is blocked reading stdin.
    #[cfg(target_os = "linux")]
    // SAFETY: the C library defines `stdout` as a stream.
    let stream = unsafe {
        unsafe extern "C" {
            static mut stdout: *mut libc::FILE;
        }
        stdout
    };
    #[cfg(not(target_os = "linux"))]
    let stream = std::ptr::null_mut();
    // SAFETY: fflush takes a stream, or NULL for all of them.
    unsafe { libc::fflush(stream) };
}
