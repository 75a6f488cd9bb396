//! The two things that the Python module needs beyond the C API. Only the wheel's copy of the
//! library exports these, and they may change in any release.

use std::ffi::{CStr, c_char};

use opencl_target_core::guard::guard;
use opencl_target_core::opencl::Loader;
use opencl_target_core::os::os_string;

use crate::Error;
use crate::capi::last;

/// Makes the library use the loader that pyopencl's extension, the file `extension`, calls. A
/// process may hold other loaders, and those need not see the same drivers.
///
/// # Safety
/// `extension` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn opencl_target_python_share_loader(extension: *const c_char) -> bool {
    // SAFETY: the caller's promise.
    let extension = unsafe { CStr::from_ptr(extension) };
    guard(|| Loader::share_with(&os_string(extension.to_bytes())), |_| false)
}

/// The name of the exception for this thread's last failure. The status cannot say, because a
/// driver may fail with the very codes that stand for a bad target and for no match.
#[unsafe(no_mangle)]
extern "C" fn opencl_target_python_exception() -> *const c_char {
    let name = |error: Option<&Error>| match error {
        Some(Error::BadTarget(_)) => c"BadTarget",
        Some(Error::NoMatch(_)) => c"NoMatch",
        _ => c"DriverError",
    };
    guard(|| last::with_search_error(name), |_| c"DriverError").as_ptr()
}
