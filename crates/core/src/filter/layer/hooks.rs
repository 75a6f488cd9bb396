//! The tables of hooks that the layer gives to loaders.
//!
//! A process can have several loaders, since Python's wheels bundle their own, and a hook is not
//! told which loader called it. So there is one table for each slot, and each table's functions are
//! compiled with their slot's number.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use cl_sys::{
    cl_context, cl_context_properties, cl_device_id, cl_device_type, cl_int, cl_platform_id,
    cl_uint,
};

use super::instance::{Instance, LOADERS};
use crate::filter::calls;
use crate::filter::view::NOTHING;
use crate::opencl::{ContextNotify, Dispatch};

/// One table for each slot. The extra one at the end has no instance behind it and shows no device,
/// for a loader that we cannot serve.
pub static TABLES: [Dispatch; LOADERS + 1] = [
    table::<0>(),
    table::<1>(),
    table::<2>(),
    table::<3>(),
    table::<4>(),
    table::<5>(),
    table::<6>(),
    table::<7>(),
    table::<LOADERS>(),
];

macro_rules! hooks {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        unsafe extern "system" fn $name<const SLOT: usize>($($argument: $type),*) -> $output {
            let instance = Instance::at(SLOT);
            let view = instance.map_or(Some(&NOTHING), Instance::view);
            // SAFETY: the loader's arguments, unchanged.
            unsafe {
                match (view, instance.and_then(|instance| instance.next.$name)) {
                    (None, Some(next)) => next($($argument),*),
                    (view, _) => calls::$name(view.unwrap_or(&NOTHING), $($argument),*),
                }
            }
        }
    )*};
}

crate::for_each_call!(hooks);

/// Loaders look functions up while they start, so this must not need the view.
unsafe extern "system" fn get_extension_function_address<const SLOT: usize>(
    name: *const c_char,
) -> *mut c_void {
    let next = Instance::at(SLOT).and_then(|instance| instance.next.get_address);
    // SAFETY: the caller's name.
    next.map_or(null_mut(), |next| unsafe { calls::hooked(&table::<SLOT>(), name, next(name)) })
}

unsafe extern "system" fn get_extension_function_address_for_platform<const SLOT: usize>(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the caller's arguments.
    unsafe {
        calls::hooked(&table::<SLOT>(), name, get_address_for_platform::<SLOT>(platform, name))
    }
}

const fn table<const SLOT: usize>() -> Dispatch {
    Dispatch {
        get_platform_ids: Some(get_platform_ids::<SLOT>),
        get_platform_info: Some(get_platform_info::<SLOT>),
        get_device_ids: Some(get_device_ids::<SLOT>),
        create_context_from_type: Some(create_context_from_type::<SLOT>),
        get_gl_context_info: Some(get_gl_context_info::<SLOT>),
        get_address: Some(get_extension_function_address::<SLOT>),
        get_address_for_platform: Some(get_extension_function_address_for_platform::<SLOT>),
        ..Dispatch::EMPTY
    }
}
