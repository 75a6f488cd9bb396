//! One driver, called as a loader calls it (`cl_khr_icd`), with no loader or layer in between.

use std::ffi::{CStr, CString, c_void};
use std::mem::transmute;
use std::ptr::null_mut;

use libloading::Library;

use super::api::{Api, platforms};
use super::code::{CallError, Code};
use super::dispatch::{Dispatch, GetAddress, GetAddressForPlatform, GetPlatformIds};
use super::entry_names::ENTRY_NAMES;
use super::handle::PlatformId;
use super::loader::function;

/// What a `cl_khr_icd` 2.0 driver puts in its table's first entry: "OPENCL31", or its end.
const ICD2_TAG: usize = 0x4F50_454E_434C_3331_u64 as usize;
/// The table of an OpenCL 1.0 driver ends no sooner than this, after the GL query.
const FEWEST_ENTRIES: usize = 75;

/// A driver's library, which stays loaded for good.
#[derive(Clone, Copy)]
pub struct DriverLibrary {
    get_address: Option<GetAddress>,
    get_platform_ids: GetPlatformIds,
}

#[derive(Debug, thiserror::Error)]
pub enum NoPlatforms {
    #[error("its library is not an OpenCL driver")]
    NotADriver,
    #[error(transparent)]
    Failed(CallError),
}

#[derive(Clone, Copy)]
pub struct DriverPlatform {
    pub id: PlatformId,
    pub api: Api,
    pub library: DriverLibrary,
    /// The driver's answer to 2.0 loaders, which ignore the table of a platform that has this.
    pub get_function: Option<GetAddressForPlatform>,
}

impl DriverLibrary {
    pub fn new(library: Library) -> Result<Self, NoPlatforms> {
        let library = std::mem::ManuallyDrop::new(library);
        let name = c"clIcdGetPlatformIDsKHR";
        // SAFETY: `cl_khr_icd` gives the functions these types, and the library is never closed.
        unsafe {
            let get_address = function::<GetAddress>(&library, c"clGetExtensionFunctionAddress");
            let address = get_address.map_or(null_mut(), |get_address| get_address(name.as_ptr()));
            // ocl-icd also takes a driver that only exports it.
            let found = transmute::<*mut c_void, Option<GetPlatformIds>>(address);
            let found = found.or_else(|| function(&library, name));
            Ok(Self { get_address, get_platform_ids: found.ok_or(NoPlatforms::NotADriver)? })
        }
    }

    /// The driver's address for an extension function, or NULL.
    pub fn extension(self, name: &CStr) -> *mut c_void {
        // SAFETY: the name is a C string.
        self.get_address.map_or(null_mut(), |get_address| unsafe { get_address(name.as_ptr()) })
    }

    pub fn platforms(self) -> Result<Vec<DriverPlatform>, NoPlatforms> {
        // SAFETY: it is the driver's `clIcdGetPlatformIDsKHR`.
        let ids = match unsafe { platforms(self.get_platform_ids) } {
            // NVIDIA's driver says this when it sees no card.
            Err(Code::DEVICE_NOT_FOUND) => Vec::new(),
            ids => {
                ids.map_err(|code| NoPlatforms::Failed(code.during("clIcdGetPlatformIDsKHR")))?
            }
        };
        let platforms = ids.into_iter().map(|id| self.platform(id));
        platforms.collect::<Option<_>>().ok_or(NoPlatforms::NotADriver)
    }

    fn platform(self, id: PlatformId) -> Option<DriverPlatform> {
        // SAFETY: a table has these entries, and `cl_khr_icd` gives the functions their types.
        unsafe {
            let get_function = if (*table_of(id.raw())).addr() == ICD2_TAG {
                let address = self.extension(c"clIcdGetFunctionAddressForPlatformKHR");
                Some(transmute::<*mut c_void, Option<GetAddressForPlatform>>(address)?)
            } else {
                None
            };
            let mut table = functions(id, get_function, 4);
            table.get_platform_ids = Some(self.get_platform_ids);
            let api = Api::from_table(&table)?;
            Some(DriverPlatform { id, api, library: self, get_function })
        }
    }
}

impl DriverPlatform {
    /// The driver's own table, which its devices share with the platform.
    pub fn table(&self) -> *mut *mut c_void {
        // SAFETY: the handle is a driver's.
        unsafe { table_of(self.id.raw()) }
    }

    /// A copy of the driver's functions. An older driver's table may end before OpenCL 1.2's.
    pub fn functions(&self, has_opencl_1_2: bool) -> Dispatch {
        let entries = if has_opencl_1_2 { Dispatch::ENTRIES } else { FEWEST_ENTRIES };
        // SAFETY: the platform's version promises this many entries.
        unsafe { functions(self.id, self.get_function, entries) }
    }

    /// For a 2.0 driver: each function that its table leaves out, with the entry's number.
    pub fn functions_missing_from_table(&self) -> Vec<(usize, *mut c_void)> {
        let Some(get_function) = self.get_function else { return Vec::new() };
        // SAFETY: a tagged table has every entry, and the driver gets its own platform.
        unsafe {
            let empty = names().enumerate().filter(|&(at, _)| (*self.table().add(at)).is_null());
            let found = empty.map(|(at, name)| (at, get_function(self.id.raw(), name.as_ptr())));
            found.filter(|(_, address)| !address.is_null()).collect()
        }
    }
}

/// # Safety
/// `handle` is a driver's, so it starts with the address of its table.
unsafe fn table_of(handle: *mut c_void) -> *mut *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { *handle.cast() }
}

/// # Safety
/// `get_function` is the platform's own, or else its table has at least `entries` entries.
unsafe fn functions(
    id: PlatformId,
    get_function: Option<GetAddressForPlatform>,
    entries: usize,
) -> Dispatch {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(get_function) = get_function else {
            return Dispatch::copy_of(table_of(id.raw()).cast(), entries);
        };
        let asked = names().take(entries).map(|name| get_function(id.raw(), name.as_ptr()));
        Dispatch::copy_of(asked.collect::<Vec<_>>().as_ptr().cast(), entries)
    }
}

fn names() -> impl Iterator<Item = CString> {
    ENTRY_NAMES.split(' ').filter_map(|name| CString::new(name).ok())
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::{Dispatch, names};

    #[test]
    fn the_names_are_in_the_tables_order() {
        let names: Vec<_> = names().collect();
        let at = |offset: usize| names[offset / size_of::<usize>()].as_c_str();
        assert_eq!(at(offset_of!(Dispatch, get_gl_context_info)), c"clGetGLContextInfoKHR");
        assert_eq!(
            at(offset_of!(Dispatch, get_address_for_platform)),
            c"clGetExtensionFunctionAddressForPlatform"
        );
        assert_eq!(names.len(), 149);
    }
}
