//! An OpenCL layer that shows a program only some devices. The library and the proxy driver are
//! both layers. They differ only in their [`Rule`], which each passes to
//! [`export_layer!`](crate::export_layer).

mod hooks;
mod instance;
mod rule;
mod start;

pub use rule::Rule;
pub use start::{info, init};

/// Exports the three functions through which a loader takes up a layer, for the given [`Rule`].
#[macro_export]
macro_rules! export_layer {
    ($rule:ty) => {
        const _: () = {
            use std::ffi::c_void;

            use $crate::filter::layer::{info, init};
            use $crate::opencl::Dispatch;

            #[unsafe(no_mangle)]
            unsafe extern "system" fn clGetLayerInfo(
                name: u32,
                value_size: usize,
                value: *mut c_void,
                size: *mut usize,
            ) -> i32 {
                // SAFETY: the loader passes outputs as for any `clGet*Info`.
                unsafe { info(name, value_size, value, size) }
            }

            /// Older loaders call this.
            #[unsafe(no_mangle)]
            unsafe extern "system" fn clInitLayer(
                entries: u32,
                next: *const c_void,
                entries_out: *mut u32,
                table_out: *mut *const Dispatch,
            ) -> i32 {
                // SAFETY: the loader passes its table with that table's length, and two outputs.
                unsafe { init::<$rule>(entries, next, entries_out, table_out) }
            }

            /// Newer loaders call this. The specification defines no property yet.
            #[unsafe(no_mangle)]
            unsafe extern "system" fn clInitLayerWithProperties(
                entries: u32,
                next: *const c_void,
                entries_out: *mut u32,
                table_out: *mut *const Dispatch,
                _properties: *const c_void,
            ) -> i32 {
                // SAFETY: the arguments are those of `clInitLayer`.
                unsafe { init::<$rule>(entries, next, entries_out, table_out) }
            }
        };
    };
}
