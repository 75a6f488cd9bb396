//! Looks at the program and the libraries that are loaded in this process: to find the loader that
//! it uses, to tell which loader is calling the proxy, and to write to a driver's read-only table.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libloading::Library;

use crate::os::already_loaded;

/// The loader that the process uses: the one that its own calls would reach, or else one that it
/// opened for itself, perhaps under a name of its own as Python's wheels do.
pub fn loader_in_use() -> Option<Library> {
    let objects = loaded_objects();
    let global = Library::from(libloading::os::unix::Library::this());
    // SAFETY: the address is only compared.
    let address = unsafe { global.get::<*const c_void>(c"clGetPlatformIDs") }.map(|at| at.addr());
    // A program that opens the loader itself may keep the function in a variable of this name.
    let defining = objects.iter().find(|it| address.as_ref().is_ok_and(|&at| it.has_code_at(at)));
    if let Some(object) = defining {
        // The program may close its loader, so we hold it open too.
        std::mem::forget(already_loaded(&object.path));
        return Some(global);
    }
    let is_loader = |object: &&Object| {
        object.path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libOpenCL"))
    };
    objects.iter().filter(is_loader).find_map(|object| already_loaded(&object.path))
}

/// A program or library in this process.
struct Object {
    path: PathBuf,
    segments: Vec<Segment>,
    /// How many libraries the process has unloaded so far.
    unloads: u64,
}

struct Segment {
    span: Range<usize>,
    kind: u32,
    flags: u32,
}

impl Object {
    fn loaded_segment(&self, address: usize) -> Option<&Segment> {
        let mut loaded = self.segments.iter().filter(|segment| segment.kind == libc::PT_LOAD);
        loaded.find(|segment| segment.span.contains(&address))
    }

    fn has_code_at(&self, address: usize) -> bool {
        self.loaded_segment(address).is_some_and(|segment| segment.flags & libc::PF_X != 0)
    }

    /// The permissions that the dynamic linker gave the page of `address`, if that is ours.
    fn access(&self, address: usize, page_size: usize) -> Option<c_int> {
        let flags = self.loaded_segment(address)?.flags;
        let is_sealed = self.segments.iter().any(|Segment { span, kind, .. }| {
            let pages = span.start / page_size..span.end / page_size;
            *kind == libc::PT_GNU_RELRO && pages.contains(&(address / page_size))
        });
        let write = if flags & libc::PF_W != 0 && !is_sealed { libc::PROT_WRITE } else { 0 };
        // Old linkers put constants beside code, which has to stay executable.
        let execute = if flags & libc::PF_X != 0 { libc::PROT_EXEC } else { 0 };
        Some(libc::PROT_READ | write | execute)
    }
}

fn loaded_objects() -> Vec<Object> {
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, list: *mut c_void) -> c_int {
        // SAFETY: the C library passes a valid record, and our own list.
        unsafe {
            let info = &*info;
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let segments = headers.iter().map(|header| {
                let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
                Segment {
                    span: start..start + header.p_memsz as usize,
                    kind: header.p_type,
                    flags: header.p_flags,
                }
            });
            (*list.cast::<Vec<Object>>()).push(Object {
                path: OsStr::from_bytes(CStr::from_ptr(info.dlpi_name).to_bytes()).into(),
                segments: segments.collect(),
                unloads: info.dlpi_subs,
            });
        }
        0
    }
    let mut objects = Vec::<Object>::new();
    // SAFETY: the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut objects).cast()) };
    objects
}

/// Identifies a library for as long as it stays loaded. If it is unloaded and another is loaded at
/// the same address, the count of unloads tells the two apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Caller {
    start: usize,
    unloads: u64,
}

/// The library that called into ours. `None` under musl, which cannot walk the stack.
pub fn caller() -> Option<Caller> {
    type Backtrace = unsafe extern "C" fn(*mut usize, c_int) -> c_int;
    let mut frames = [0; 24];
    let global = libloading::os::unix::Library::this();
    // SAFETY: glibc gives the function this type, and it gets the list's true length.
    unsafe { global.get::<Backtrace>(c"backtrace").ok()?(frames.as_mut_ptr(), frames.len() as _) };
    let objects = loaded_objects();
    let mut callers = frames.iter().filter_map(|address| {
        let object = objects.iter().find(|object| object.loaded_segment(*address).is_some())?;
        Some(Caller { start: object.segments[0].span.start, unloads: object.unloads })
    });
    let ours = callers.next()?;
    callers.find(|&other| other != ours)
}

/// The file of the library that holds `address`.
pub fn file_of(address: *const c_void) -> Option<PathBuf> {
    let holds = |object: &Object| object.loaded_segment(address.addr()).is_some();
    loaded_objects().into_iter().find(holds).map(|object| object.path)
}

/// Replaces a function in a driver's table. A page that was read-only is so again afterwards.
///
/// # Safety
/// `entry` is an entry of a table that no other thread writes.
pub unsafe fn replace_entry(entry: *mut *mut c_void, function: *mut c_void) -> io::Result<()> {
    // SAFETY: the call has no precondition.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let page = entry.map_addr(|address| address - address % page_size).cast();
    let objects = loaded_objects();
    let own_access = objects.iter().find_map(|object| object.access(entry.addr(), page_size));
    // A table outside every library is on the heap.
    let own_access = own_access.unwrap_or(libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: the page keeps every permission that it had.
    let protect = |access| match unsafe { libc::mprotect(page, page_size, access) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    };
    protect(own_access | libc::PROT_WRITE)?;
    // SAFETY: the caller's promise.
    unsafe { entry.write(function) };
    protect(own_access)
}

/// Whether `address` is that of a function, rather than of a variable.
pub(super) fn is_code(address: *const c_void) -> bool {
    loaded_objects().iter().any(|object| object.has_code_at(address.addr()))
}
