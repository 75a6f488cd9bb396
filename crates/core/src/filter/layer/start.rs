//! What happens when a loader takes up the layer.
//!
//! A loader that is refused goes on without the layer and shows every device, so nothing here
//! refuses: what cannot be done hides every device instead.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use cl_sys::{cl_int, cl_uint};

use super::hooks::TABLES;
use super::instance::{INSTANCES, Instance, LOADERS};
use super::rule::Rule;
use crate::filter::view::View;
use crate::guard::guard;
use crate::opencl::{Api, Code, Dispatch, reply_info};

const LAYER_API_VERSION: cl_uint = 0x4240;
const LAYER_NAME: cl_uint = 0x4241;

/// Answers `clGetLayerInfo`.
///
/// # Safety
/// `value` is NULL or has `value_size` bytes; `size` is NULL or writable.
pub unsafe fn info(
    name: cl_uint,
    value_size: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let answer: &[u8] = match name {
        LAYER_API_VERSION => &100u32.to_ne_bytes(),
        LAYER_NAME => c"opencl_target".to_bytes_with_nul(),
        _ => return Code::INVALID_VALUE.0,
    };
    // SAFETY: the caller's promise.
    Code::status(&unsafe { reply_info(answer, value_size, value, size) })
}

/// Answers `clInitLayer`.
///
/// # Safety
/// `next` is NULL or a dispatch table of `entries` entries; the outputs are NULL or writable.
pub unsafe fn init<R: Rule>(
    entries: cl_uint,
    next: *const c_void,
    entries_out: *mut cl_uint,
    table_out: *mut *const Dispatch,
) -> cl_int {
    if next.is_null() || entries_out.is_null() || table_out.is_null() {
        return Code::INVALID_VALUE.0;
    }
    let choose_table = || match R::setting() {
        // The loader sends each call that has no entry straight to the next layer.
        None => &Dispatch::EMPTY,
        Some(setting) => {
            // SAFETY: the caller's promise.
            let next = unsafe { Dispatch::copy_of(next, entries as usize) };
            attach::<R>(next, setting.into_encoded_bytes())
        }
    };
    let table = guard(choose_table, |bug| hide_everything::<R>(&bug));
    // SAFETY: both outputs were checked.
    unsafe {
        entries_out.write(entries.min(Dispatch::ENTRIES as cl_uint));
        table_out.write(table);
    }
    cl_sys::CL_SUCCESS
}

/// Gives the table of hooks for a new loader.
fn attach<R: Rule>(next: Dispatch, setting: Vec<u8>) -> &'static Dispatch {
    static ATTACHED: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: the loader gave us this table.
    let Some(api) = (unsafe { Api::from_table(&next) }) else {
        return hide_everything::<R>("the loader's dispatch table is incomplete");
    };
    let slot = ATTACHED.fetch_add(1, Ordering::Relaxed);
    if slot >= LOADERS {
        return hide_everything::<R>(&format!("the layer serves at most {LOADERS} loaders"));
    }
    INSTANCES[slot].get_or_init(|| Box::new(Instance::new::<R>(api, next, setting)));
    &TABLES[slot]
}

fn hide_everything<R: Rule>(reason: &str) -> &'static Dispatch {
    View::nothing(R::VARIABLE, reason);
    &TABLES[LOADERS]
}
