//! Confines a loader: keeps it from opening any driver but the proxy.
//!
//! No setting makes a Windows loader leave out the installed drivers. But it opens those of
//! `OCL_ICD_FILENAMES` first, and that gives the proxy its chance: it replaces the functions with
//! which that loader opens DLLs. No other module's calls change.

use std::ffi::{CStr, OsString, c_void};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, HANDLE, HMODULE, SetLastError};
use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};
use windows_sys::Win32::System::LibraryLoader::{
    LOAD_LIBRARY_AS_DATAFILE, LOAD_LIBRARY_AS_DATAFILE_EXCLUSIVE, LOAD_LIBRARY_AS_IMAGE_RESOURCE,
    LoadLibraryExA,
};

use super::exports::{DllKind, kind_of};
use super::module::{Module, replace_entry};
use crate::guard::guard;
use crate::process_lock::ProcessLock;

static REFUSED: ProcessLock<Vec<OsString>> = ProcessLock::new(Vec::new());

/// Keeps the loader that is calling the proxy from opening any other driver.
pub fn confine_loader() -> io::Result<()> {
    // A loader unloads a driver that has no platform, and would then call our functions still.
    let loader = Module::pin_ours().and_then(Module::caller);
    confine(
        loader.ok_or_else(|| io::Error::other("the proxy cannot tell which library called it"))?,
    )
}

pub fn confine(loader: Module) -> io::Result<()> {
    let mut is_confined = false;
    for (name, entry) in loader.imports()? {
        let replacement = match &name[..] {
            b"LoadLibraryA" => load_library as *mut c_void,
            b"LoadLibraryExA" => load_library_ex as *mut c_void,
            _ => continue,
        };
        // SAFETY: the replacement has the function's type, and only loading writes this table.
        unsafe { replace_entry(entry, replacement) }?;
        is_confined = true;
    }
    if is_confined { Ok(()) } else { Err(io::Error::other("it opens drivers in an unknown way")) }
}

/// The drivers that confined loaders have asked for, in their order.
pub fn refused_drivers() -> Vec<OsString> {
    REFUSED.lock().clone()
}

unsafe extern "system" fn load_library(name: *const u8) -> HMODULE {
    // SAFETY: the caller's name.
    unsafe { load_library_ex(name, null_mut(), 0) }
}

unsafe extern "system" fn load_library_ex(name: *const u8, file: HANDLE, flags: u32) -> HMODULE {
    const AS_DATA: u32 = LOAD_LIBRARY_AS_DATAFILE
        | LOAD_LIBRARY_AS_DATAFILE_EXCLUSIVE
        | LOAD_LIBRARY_AS_IMAGE_RESOURCE;
    let would_run = !name.is_null() && flags & AS_DATA == 0;
    // SAFETY: these are the arguments of `LoadLibraryExA`, so the name is a C string.
    unsafe {
        if would_run && guard(|| refuses(CStr::from_ptr(name.cast()), flags), |_| true) {
            SetLastError(ERROR_ACCESS_DENIED);
            return null_mut();
        }
        LoadLibraryExA(name, file, flags)
    }
}

fn refuses(name: &CStr, flags: u32) -> bool {
    let kind = kind_of(name, flags);
    // A driver that has gone is worth a report. A loader names Windows's own DLLs without a path.
    let is_lost_driver = kind == DllKind::Unreadable && name.to_bytes().contains(&b'\\');
    if kind == DllKind::Driver || is_lost_driver {
        let mut refused = REFUSED.lock();
        let name = from_code_page(name.to_bytes());
        if !refused.contains(&name) {
            refused.push(name);
        }
    }
    kind == DllKind::Driver
}

fn from_code_page(text: &[u8]) -> OsString {
    // No code page needs more UTF-16 units than bytes.
    let (mut wide, capacity) = (vec![0; text.len()], text.len() as i32);
    // SAFETY: the function gets each buffer's true length.
    let length = unsafe {
        MultiByteToWideChar(CP_ACP, 0, text.as_ptr(), capacity, wide.as_mut_ptr(), capacity)
    };
    OsString::from_wide(&wide[..length as usize])
}
