//! The dispatch table that loaders, layers and drivers share (`cl_khr_icd`).

use std::ffi::{CStr, c_char, c_void};

use cl_sys::{
    cl_context, cl_context_properties, cl_device_id, cl_device_type, cl_int, cl_platform_id,
    cl_uint,
};

use super::entry_names::ENTRY_NAMES;

pub type GetGlContextInfo = unsafe extern "system" fn(
    *const cl_context_properties,
    cl_uint,
    usize,
    *mut c_void,
    *mut usize,
) -> cl_int;
pub type GetPlatformIds =
    unsafe extern "system" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
pub type GetInfo =
    unsafe extern "system" fn(*mut c_void, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
pub type GetDeviceIds = unsafe extern "system" fn(
    cl_platform_id,
    cl_device_type,
    cl_uint,
    *mut cl_device_id,
    *mut cl_uint,
) -> cl_int;
pub type ContextNotify =
    Option<unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void)>;
pub type CreateContext = unsafe extern "system" fn(
    *const cl_context_properties,
    cl_uint,
    *const cl_device_id,
    ContextNotify,
    *mut c_void,
    *mut cl_int,
) -> cl_context;
type CreateContextFromType = unsafe extern "system" fn(
    *const cl_context_properties,
    cl_device_type,
    ContextNotify,
    *mut c_void,
    *mut cl_int,
) -> cl_context;
pub type GetAddress = unsafe extern "system" fn(*const c_char) -> *mut c_void;
pub type GetAddressForPlatform =
    unsafe extern "system" fn(cl_platform_id, *const c_char) -> *mut c_void;

/// The start of the table, as far as the last entry that finds devices.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dispatch {
    pub get_platform_ids: Option<GetPlatformIds>,
    pub get_platform_info: Option<GetInfo>,
    pub get_device_ids: Option<GetDeviceIds>,
    pub get_device_info: Option<GetInfo>,
    pub create_context: Option<CreateContext>,
    pub create_context_from_type: Option<CreateContextFromType>,
    pub entries_6_to_64: [usize; 59],
    pub get_address: Option<GetAddress>,
    pub entries_66_to_73: [usize; 8],
    pub get_gl_context_info: Option<GetGlContextInfo>,
    pub entries_75_to_106: [usize; 32],
    pub get_address_for_platform: Option<GetAddressForPlatform>,
}

impl Dispatch {
    pub const ENTRIES: usize = size_of::<Self>() / size_of::<usize>();
    // SAFETY: every field is a nullable function pointer or an integer.
    pub const EMPTY: Self = unsafe { std::mem::zeroed() };

    pub fn entries(&self) -> &[*mut c_void; Self::ENTRIES] {
        // SAFETY: the table is nothing but that many addresses.
        unsafe { &*(&raw const *self).cast() }
    }

    /// `None` for an entry that is NULL.
    pub fn entry_named(&self, name: &CStr) -> Option<*mut c_void> {
        let mut entries = ENTRY_NAMES.split(' ').zip(self.entries());
        entries
            .find(|(known, at)| !at.is_null() && known.as_bytes() == name.to_bytes())
            .map(|it| *it.1)
    }

    /// Copies a table of any length; the entries that it lacks are NULL.
    ///
    /// # Safety
    /// `table` points to at least `entries` entries.
    pub unsafe fn copy_of(table: *const c_void, entries: usize) -> Self {
        let mut copy = Self::EMPTY;
        let into = (&raw mut copy).cast::<*const c_void>();
        // SAFETY: neither table is shorter than the count.
        unsafe { into.copy_from_nonoverlapping(table.cast(), entries.min(Self::ENTRIES)) };
        copy
    }
}
