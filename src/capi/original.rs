//! The two functions that the header-only library had. They return no status, so they report
//! trouble as that library did: by printing, and by aborting when a driver or the loader fails.

use std::ffi::{CStr, c_char};
use std::io::{IsTerminal, Write, stderr, stdout};

use cl_sys::{cl_device_id, cl_platform_id};
use opencl_target_core::diagnostic::{signed, tell};
use opencl_target_core::guard::guard;
use opencl_target_core::os;
use opencl_target_core::process_lock::ProcessLock;
use opencl_target_core::query::{Dialect, Extent, TARGET_VARIABLE, Target};

use super::convert::{c_string, put_handles};
use super::last::{self, KeptSearch};
use crate::select::{DeviceHandle, Error};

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
    let handle = guard(|| select(target, false), |bug| internal_error(&bug));
    // SAFETY: each output is NULL or writable.
    unsafe { put_handles(handle, platform_id, device_id) };
}

/// As opencl_target_str, with the value that OPENCL_TARGET has now; unset means "".
/// A value that matches nothing is also explained on stderr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opencl_target_env(
    platform_id: *mut cl_platform_id,
    device_id: *mut cl_device_id,
) {
    let select = || Target::with_variable(|target| select(target, !target.is_empty()));
    let handle = guard(select, |bug| internal_error(&bug));
    // SAFETY: each output is NULL or writable.
    unsafe { put_handles(handle, platform_id, device_id) };
}

fn select(target: &[u8], is_from_variable: bool) -> Option<DeviceHandle> {
    last::select(target, (Dialect::Original, Extent::First), |answer| {
        let message = || answer.message().to_string_lossy();
        match answer.result() {
            Ok(selection) => {
                if !selection.passed_over().is_empty() {
                    warn(answer);
                }
                return Some(*selection.device());
            }
            Err(Error::Driver { .. } | Error::Loader { .. }) => internal_error(&message()),
            Err(_) if is_from_variable => tell(format_args!("{TARGET_VARIABLE}: {}", message())),
            Err(Error::BadTarget(_)) => tell(message()),
            Err(Error::NoMatch(_)) => {}
        }
        None
    })
}

/// Warns that a driver was passed over. Programs select in loops, so each distinct warning is
/// printed only once.
fn warn(answer: &KeptSearch) {
    const MOST_REMEMBERED: usize = 16;
    static WARNED: ProcessLock<Vec<String>> = ProcessLock::new(Vec::new());
    let trouble = answer.message().to_string_lossy().into_owned();
    let mut warned = WARNED.lock();
    if !warned.contains(&trouble) {
        tell(format_args!("warning: passed over {trouble}"));
        warned.truncate(MOST_REMEMBERED - 1);
        warned.insert(0, trouble);
    }
}

fn internal_error(cause: &str) -> ! {
    let message = format!("internal error: {cause}");
    // If stdout is a closed pipe, printing would end the program with SIGPIPE, and it would never
    // reach the abort that callers expect.
    os::ignore_broken_pipes();
    os::flush_c_stdout();
    let _ = stdout().write_all(signed(&message).as_bytes()).and_then(|()| stdout().flush());
    if !(stdout().is_terminal() && stderr().is_terminal()) {
        tell(&message);
    }
    // SAFETY: abort has no precondition.
    unsafe { libc::abort() }
}
