//! Typed handles. cl-sys spells every handle `*mut c_void`, so the compiler could not otherwise
//! tell a platform from a device.

use std::ffi::c_void;
use std::ptr::NonNull;

macro_rules! handle {
    ($name:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
