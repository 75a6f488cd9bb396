//! Tells what a DLL is by its exports, without running any of it.

use std::ffi::CStr;
use std::ptr::null_mut;

use memchr::memmem;
use object::read::pe::PeFile;
use windows_sys::Win32::Foundation::FreeLibrary;
use windows_sys::Win32::System::LibraryLoader::{
    GetModuleHandleExA, GetProcAddress, LOAD_LIBRARY_AS_DATAFILE, LOAD_WITH_ALTERED_SEARCH_PATH,
    LoadLibraryExA,
};

use super::module::{Headers, Module, region_at};

/// The one function that every driver exports.
const DRIVER_EXPORT: &CStr = c"clGetExtensionFunctionAddress";

#[derive(PartialEq, Eq)]
pub enum DllKind {
    /// It is missing, or is no DLL.
    Unreadable,
    Driver,
    Other,
}

/// Looks at the file that `LoadLibraryExA` would find with these arguments.
pub fn kind_of(name: &CStr, flags: u32) -> DllKind {
    // The altered search is for the DLL's own imports, and is undefined for a name with no path.
    let as_data = flags & !LOAD_WITH_ALTERED_SEARCH_PATH | LOAD_LIBRARY_AS_DATAFILE;
    let mut handle = null_mut();
    // SAFETY: the name is a C string, and a DLL that is opened as data does not run.
    unsafe {
        if GetModuleHandleExA(0, name.as_ptr().cast(), &mut handle) == 0 {
            handle = LoadLibraryExA(name.as_ptr().cast(), null_mut(), as_data);
        }
    }
    if handle.is_null() {
        return DllKind::Unreadable;
    }
    // The lowest bit marks a mapped file. Without it, the process had loaded the DLL already.
    let is_driver = if handle.addr() & 1 == 1 {
        let start = handle.map_addr(|address| address - 1);
        // SAFETY: the file is mapped, read-only, until it is freed below.
        let file = unsafe { std::slice::from_raw_parts(start.cast(), region_at(start).RegionSize) };
        has_driver_export(file) == Some(true) && !is_loader(name, || obeys(file))
    } else {
        let module = Module(handle);
        // SAFETY: the handle is open, and the name is a C string.
        let export = unsafe { GetProcAddress(handle, DRIVER_EXPORT.as_ptr().cast()) };
        export.is_some()
            && Some(module) != Module::pin_ours()
            && !is_loader(name, || std::fs::read(module.file()).is_ok_and(|file| obeys(&file)))
    };
    // SAFETY: nothing that was read from it is in use.
    unsafe { FreeLibrary(handle) };
    if is_driver { DllKind::Driver } else { DllKind::Other }
}

fn has_driver_export(file: &[u8]) -> Option<bool> {
    let table = PeFile::<Headers>::parse(file).ok()?.export_table().ok()??;
    let mut names = table.name_iter().filter_map(|(name, _)| table.name_from_pointer(name).ok());
    Some(names.any(|name| name == DRIVER_EXPORT.to_bytes()))
}

/// Whether a DLL that has the drivers' export is really a loader, which has that export too. A
/// program with a loader built in may also open the system's, and must not be refused. Drivers are
/// large, so only a file with a loader's name is searched.
fn is_loader(name: &CStr, obeys: impl FnOnce() -> bool) -> bool {
    let file_name = name.to_bytes().rsplit(|byte| b"\\/".contains(byte)).next();
    let stem = file_name.and_then(|name| name.split(|&byte| byte == b'.').next());
    stem.is_some_and(|stem| stem.eq_ignore_ascii_case(b"OpenCL")) && obeys()
}

/// Whether this is the file of a loader that would open the proxy. A loader that reads
/// `OCL_ICD_FILENAMES` must have that name somewhere in its file.
pub fn obeys(file: &[u8]) -> bool {
    memmem::find(file, b"OCL_ICD_FILENAMES").is_some()
}
