//! A table of hooks for each loader. A process can hold several loaders (Python wheels bundle
//! their own) and a hook gets no context, so each table's entries pass on their slot's number.

use std::ffi::{c_char, c_void};

use cl_sys::{
    cl_context, cl_context_properties, cl_device_id, cl_device_type, cl_int, cl_platform_id,
    cl_uint,
};

use super::hooks;
use crate::opencl::{ContextNotify, Dispatch};

pub const LOADERS: usize = 8;

/// A slot past the last has no instance behind it, and shows no device.
pub fn table(slot: usize) -> Dispatch {
    let mut table = Dispatch::EMPTY;
    let fill = match slot {
        0 => fill::<0>,
        1 => fill::<1>,
        2 => fill::<2>,
        3 => fill::<3>,
        4 => fill::<4>,
        5 => fill::<5>,
        6 => fill::<6>,
        7 => fill::<7>,
        _ => fill::<LOADERS>,
    };
    fill(&mut table);
    table
}

macro_rules! hooked_entries {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        fn fill<const SLOT: usize>(table: &mut Dispatch) {$(
            unsafe extern "system" fn $name<const SLOT: usize>($($argument: $type),*) -> $output {
                // SAFETY: the loader's arguments, unchanged.
                unsafe { hooks::$name(SLOT, $($argument),*) }
            }
            table.$name = Some($name::<SLOT>);
        )*}
    };
}

hooked_entries! {
    get_platform_ids(room: cl_uint, out: *mut cl_platform_id, count: *mut cl_uint) -> cl_int;
    get_platform_info(
        platform: cl_platform_id, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize
    ) -> cl_int;
    get_device_ids(
        platform: cl_platform_id, types: cl_device_type, room: cl_uint, out: *mut cl_device_id,
        count: *mut cl_uint
    ) -> cl_int;
    create_context_from_type(
        properties: *const cl_context_properties, types: cl_device_type, notify: ContextNotify,
        user_data: *mut c_void, status: *mut cl_int
    ) -> cl_context;
    get_gl_context_info(
        properties: *const cl_context_properties, name: cl_uint, room: usize, value: *mut c_void,
        size: *mut usize
    ) -> cl_int;
    get_address(name: *const c_char) -> *mut c_void;
    get_address_for_platform(platform: cl_platform_id, name: *const c_char) -> *mut c_void;
}
