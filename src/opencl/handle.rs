//! Typed handles. cl-sys spells every one `*mut c_void`.

use std::ffi::c_void;
use std::path::PathBuf;
use std::ptr::NonNull;

macro_rules! handle {
    ($name:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(transparent)]
        pub struct $name(NonNull<c_void>);

        // SAFETY: OpenCL's handles belong to the process, not to a thread.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            /// # Safety
            /// `raw` is NULL, or a handle of this kind that outlives the result.
            pub unsafe fn new(raw: *mut c_void) -> Option<Self> {
                NonNull::new(raw).map(Self)
            }

            pub fn raw(self) -> *mut c_void {
                self.0.as_ptr()
            }
        }
    };
}

handle!(PlatformId);
handle!(DeviceId);

impl PlatformId {
    /// The library that answers this platform's `clGetPlatformInfo`: its driver. The dispatch
    /// table's own address would not do, since NVIDIA's lies on the heap.
    #[cfg(unix)]
    pub fn library(self) -> Option<PathBuf> {
        use std::ffi::{CStr, OsStr};
        use std::os::unix::ffi::OsStrExt;

        // SAFETY: under an ICD loader a handle starts with its table's address. dladdr only
        // compares the entry, and on success names a loaded file with a C string.
        let name = unsafe {
            let mut found = std::mem::zeroed::<libc::Dl_info>();
            let table = *self.raw().cast::<*const *const c_void>();
            if libc::dladdr(*table.add(1), &mut found) == 0 || found.dli_fname.is_null() {
                return None;
            }
            CStr::from_ptr(found.dli_fname)
        };
        std::fs::canonicalize(OsStr::from_bytes(name.to_bytes())).ok()
    }

    #[cfg(not(unix))]
    pub fn library(self) -> Option<PathBuf> {
        None
    }
}
