//! A program or DLL that is loaded in this process, and the table through which it calls its
//! imports. The proxy rewrites entries of that table to confine a loader.

use std::ffi::{OsString, c_void};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr::null_mut;

use object::LittleEndian;
use object::pe::{IMAGE_DIRECTORY_ENTRY_IMPORT, ImageDosHeader};
use object::read::pe::{ImageNtHeaders, Import, ImportTable};
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN,
    GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, GetModuleFileNameW, GetModuleHandleExW,
};
use windows_sys::Win32::System::Memory::{
    MEMORY_BASIC_INFORMATION, PAGE_EXECUTE, PAGE_EXECUTE_READ, PAGE_EXECUTE_READWRITE,
    PAGE_EXECUTE_WRITECOPY, PAGE_READWRITE, VirtualProtect, VirtualQuery,
};

#[cfg(target_pointer_width = "64")]
pub type Headers = object::pe::ImageNtHeaders64;
#[cfg(target_pointer_width = "32")]
pub type Headers = object::pe::ImageNtHeaders32;

/// The most UTF-16 units in a path.
const LONGEST_PATH: usize = 1 << 15;

/// A module's handle. It does not keep the module loaded, so it may be used only while that
/// module's code is running or its library is open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Module(pub(super) HMODULE);

impl Module {
    pub fn holding(address: *const c_void) -> Option<Self> {
        Self::find(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT)
    }

    /// The module of this code, which from now on is never unloaded.
    pub(super) fn pin_ours() -> Option<Self> {
        Self::find(Self::pin_ours as *const c_void, GET_MODULE_HANDLE_EX_FLAG_PIN)
    }

    fn find(address: *const c_void, flag: u32) -> Option<Self> {
        let (flags, mut handle) = (GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flag, null_mut());
        // SAFETY: with this flag the address is only compared.
        (unsafe { GetModuleHandleExW(flags, address.cast(), &mut handle) } != 0)
            .then_some(Self(handle))
    }

    /// The module that called into this one.
    pub(super) fn caller(self) -> Option<Self> {
        let mut frames = [null_mut(); 32];
        // SAFETY: the function gets the list's true length.
        let count = unsafe {
            RtlCaptureStackBackTrace(0, frames.len() as u32, frames.as_mut_ptr(), null_mut())
        };
        let modules = frames[..count.into()].iter().filter_map(|&frame| Self::holding(frame));
        modules.skip_while(|&module| module != self).find(|&module| module != self)
    }

    pub fn file(self) -> PathBuf {
        let mut path = vec![0; LONGEST_PATH];
        // SAFETY: the function gets the buffer's true length.
        let length = unsafe { GetModuleFileNameW(self.0, path.as_mut_ptr(), path.len() as u32) };
        OsString::from_wide(&path[..length as usize]).into()
    }

    /// Each function that the module imports by name, with the entry through which it calls it.
    pub(super) fn imports(self) -> io::Result<Vec<(Vec<u8>, *mut *mut c_void)>> {
        // SAFETY: the module is loaded.
        let imports = unsafe { imports_of(self.0.cast()) };
        let imports = imports.map_err(|error| io::Error::other(error.to_string()))?;
        let entry = |offset| self.0.wrapping_byte_add(offset).cast();
        Ok(imports.into_iter().map(|(name, offset)| (name.to_vec(), entry(offset))).collect())
    }
}

/// Each name, with the offset of its entry. In a loaded image, addresses are offsets.
///
/// # Safety
/// A module is loaded at `start`, and outlives the result.
unsafe fn imports_of<'a>(start: *const u8) -> object::Result<Vec<(&'a [u8], usize)>> {
    // SAFETY: a loaded image is mapped whole. Only its headers and the section that lists its
    // imports are looked at, and nothing but loading and `replace_entry` writes to those.
    let part = |offset: u32, length| unsafe {
        std::slice::from_raw_parts(start.add(offset as usize), length)
    };
    // Under Wine, asking the system for a module's size fails while a debugger is attached.
    let header_pages = part(0, region_at(start.cast()).RegionSize);
    let mut offset = ImageDosHeader::parse(header_pages)?.nt_headers_offset().into();
    let (headers, directories) = Headers::parse(header_pages, &mut offset)?;
    let sections = headers.sections(header_pages, offset)?;

    let mut imports = Vec::new();
    let Some(directory) = directories.get(IMAGE_DIRECTORY_ENTRY_IMPORT) else { return Ok(imports) };
    let address = directory.virtual_address.get(LittleEndian);
    let Some(section) = sections.section_containing(address) else { return Ok(imports) };
    let (section_start, length) = section.pe_address_range();
    let table = ImportTable::new(part(section_start, length as usize), section_start, address);
    for library in table.descriptors()? {
        let library = library?;
        // Without this list, loading has overwritten the names.
        let names @ 1.. = library.original_first_thunk.get(LittleEndian) else { continue };
        let mut names = table.thunks(names)?;
        let mut entry = library.first_thunk.get(LittleEndian) as usize;
        while let Some(thunk) = names.next::<Headers>()? {
            if let Import::Name(_, name) = table.import::<Headers>(thunk)? {
                imports.push((name, entry));
            }
            entry += size_of::<usize>();
        }
    }
    Ok(imports)
}

/// Replaces a function in a table. A page that was read-only is so again afterwards.
///
/// # Safety
/// `entry` is an entry of a table that no other thread writes.
pub unsafe fn replace_entry(entry: *mut *mut c_void, function: *mut c_void) -> io::Result<()> {
    const EXECUTABLE: u32 =
        PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    let protect = |access| {
        let mut before = 0;
        // SAFETY: the entry is mapped, and its page keeps every permission that it had.
        match unsafe { VirtualProtect(entry.cast(), size_of_val(&function), access, &mut before) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(before),
        }
    };
    // Some linkers put tables beside code, which other threads may be running.
    let is_code = region_at(entry.cast()).Protect & EXECUTABLE != 0;
    let own_access = protect(if is_code { PAGE_EXECUTE_READWRITE } else { PAGE_READWRITE })?;
    // SAFETY: the caller's promise.
    unsafe { entry.write(function) };
    protect(own_access).map(drop)
}

/// The run of like pages that starts with the page of `address`.
pub(super) fn region_at(address: *const c_void) -> MEMORY_BASIC_INFORMATION {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: the address is not read, and the function gets the record's true size.
    unsafe { VirtualQuery(address, &mut region, size_of_val(&region)) };
    region
}
