//! The functions that the proxy gives to loaders and puts into drivers' tables.
//!
//! Each is called with the arguments of the OpenCL function that it is named for. That is the
//! promise on which the safety comments below lean.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use cl_sys::{
    cl_context, cl_context_properties, cl_device_id, cl_device_type, cl_int, cl_platform_id,
    cl_uint,
};
use once_cell::race::OnceBox;
use opencl_target_core::chosen::CHOSEN_VARIABLE;
use opencl_target_core::diagnostic::tell;
use opencl_target_core::filter::calls::{self, entry, guarded};
use opencl_target_core::filter::view::{LazyView, NOTHING, View, VisiblePlatform};
use opencl_target_core::opencl::{Code, ContextNotify, Dispatch, reply_info};
use opencl_target_core::os;
use opencl_target_core::process_lock::ProcessLock;

use crate::patch::patch;
use crate::start::{Loaded, ProxiedPlatform, load};

/// Whether some loader could not be kept from other drivers. A loader opens its drivers before its
/// layers, so this is known by the time that the proxy is taken up as a layer.
pub static HAS_A_LOOSE_LOADER: AtomicBool = AtomicBool::new(false);

static LOADED: OnceBox<Loaded> = OnceBox::new();

pub fn view() -> &'static View {
    static VIEW: LazyView = LazyView::new();
    let start = || {
        let (view, loaded) = load()?;
        let loaded = LOADED.get_or_init(|| Box::new(loaded));
        for (platform, visible) in loaded.platforms.iter().zip(&view.platforms) {
            patch(platform, &visible.next, &hooks())
                .map_err(|error| format!("cannot hook the driver's table: {error}"))?;
        }
        Ok(view)
    };
    VIEW.get(CHOSEN_VARIABLE, start).unwrap_or(&NOTHING)
}

fn platforms() -> impl Iterator<Item = (&'static VisiblePlatform, &'static ProxiedPlatform)> {
    view().platforms.iter().zip(LOADED.get().into_iter().flat_map(|loaded| &loaded.platforms))
}

fn presented_type() -> Option<cl_device_type> {
    LOADED.get()?.presented_type
}

fn hooks() -> Dispatch {
    Dispatch {
        get_device_ids: Some(get_device_ids),
        get_device_info: presented_type().map(|_| get_device_info as _),
        create_context_from_type: Some(create_context_from_type),
        get_gl_context_info: Some(get_gl_context_info),
        get_address: Some(get_extension_function_address),
        get_address_for_platform: Some(get_extension_function_address_for_platform),
        ..Dispatch::EMPTY
    }
}

/// The driver's one export, from which a loader gets all else.
#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's name.
    let address = guarded(|| match (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }) {
        None => Ok(null_mut()),
        Some(name) => Ok(match name.to_bytes() {
            b"clIcdGetPlatformIDsKHR" => greet_loader(),
            b"clGetPlatformInfo" => get_platform_info as *mut c_void,
            b"clIcdGetFunctionAddressForPlatformKHR" => get_function as *mut c_void,
            b"clIcdSetPlatformDispatchDataKHR" => set_dispatch_data as *mut c_void,
            // SAFETY: the name is a C string.
            _ => unsafe { get_extension_function_address(name.as_ptr()) },
        }),
    });
    address.unwrap_or(null_mut())
}

/// A loader asks for `clIcdGetPlatformIDsKHR` first, and nothing else does.
fn greet_loader() -> *mut c_void {
    if let Err(error) = os::confine_loader() {
        tell(format_args!("cannot keep the loader from other drivers: {error}"));
        HAS_A_LOOSE_LOADER.store(true, Ordering::Relaxed);
    }
    if has_served_caller() { null_mut() } else { get_platform_ids as *mut c_void }
}

/// Whether the loader that is calling has been given our platforms already. Both `OCL_ICD_VENDORS`
/// and `OCL_ICD_FILENAMES` name the proxy, since loaders differ in which they read. ocl-icd 2.3.5
/// reads both, and would otherwise list every platform twice.
fn has_served_caller() -> bool {
    static SERVED: ProcessLock<Vec<os::Caller>> = ProcessLock::new(Vec::new());
    // A caller is known partly by how many libraries the process has unloaded, and drivers unload
    // some as they start. So they are started first.
    view();
    let Some(caller) = os::caller() else { return false };
    let mut served = SERVED.lock();
    served.contains(&caller) || {
        served.push(caller);
        false
    }
}

macro_rules! from_the_view {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        unsafe extern "system" fn $name($($argument: $type),*) -> $output {
            // SAFETY: the caller's arguments, unchanged.
            unsafe { calls::$name(view(), $($argument),*) }
        }
    )*};
}

opencl_target_core::for_each_call!(from_the_view);

unsafe extern "system" fn get_extension_function_address(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's name.
    unsafe {
        let name_in_rust = CStr::from_ptr(name);
        let addresses = platforms().map(|(_, it)| it.driver.library.extension(name_in_rust));
        let address = addresses.into_iter().find(|address| !address.is_null());
        calls::hooked(&hooks(), name, address.unwrap_or(null_mut()))
    }
}

unsafe extern "system" fn get_extension_function_address_for_platform(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the caller's arguments.
    unsafe { calls::hooked(&hooks(), name, get_address_for_platform(platform, name)) }
}

/// Hooked only for `--as`.
unsafe extern "system" fn get_device_info(
    device: cl_device_id,
    name: cl_uint,
    value_size: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: a device starts with the address of its table, and the rest are the caller's.
    Code::status(&guarded(|| unsafe {
        if let (cl_sys::CL_DEVICE_TYPE, Some(presented)) = (name, presented_type()) {
            return reply_info(&[presented], value_size, value, size);
        }
        // A sub-device is in no list of ours, so the table is what names its driver.
        let owner = platforms().find(|(_, it)| it.driver.table() == *device.cast());
        let (owner, _) = owner.ok_or(Code::INVALID_DEVICE)?;
        Code::check(entry(owner.next.get_device_info)?(device, name, value_size, value, size))
    }))
}

/// How `cl_khr_icd` 2.0 loaders fill a table of their own, so the hooks are served here too.
unsafe extern "system" fn get_function(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    let owner = platforms().find(|(visible, _)| visible.id.raw() == platform);
    // SAFETY: the caller's arguments.
    let function = owner.and_then(|(_, owner)| unsafe {
        let own = owner.driver.get_function?(platform, name);
        let hook = hooks().entry_named(CStr::from_ptr(name));
        Some(hook.filter(|_| owner.needs_hooks && !own.is_null()).unwrap_or(own))
    });
    function.unwrap_or(null_mut())
}

unsafe extern "system" fn set_dispatch_data(platform: cl_platform_id, data: *mut c_void) -> cl_int {
    type SetData = unsafe extern "system" fn(cl_platform_id, *mut c_void) -> cl_int;
    let owner = platforms().find(|(visible, _)| visible.id.raw() == platform);
    // SAFETY: `cl_khr_icd` gives the function this type, and it gets the caller's arguments.
    Code::status(&guarded(|| unsafe {
        let (_, owner) = owner.ok_or(Code::INVALID_PLATFORM)?;
        let address = owner.driver.library.extension(c"clIcdSetPlatformDispatchDataKHR");
        let set = std::mem::transmute::<*mut c_void, Option<SetData>>(address);
        Code::check(entry(set)?(platform, data))?;
        // A driver may fill in a device's dispatch data only when `clGetDeviceIDs` returns that
        // device. We hand out handles that it returned earlier, so we make it return them again.
        for types in [cl_sys::CL_DEVICE_TYPE_ALL, cl_sys::CL_DEVICE_TYPE_CUSTOM] {
            let _ = owner.driver.api.devices(owner.driver.id, types);
        }
        Ok(())
    }))
}
