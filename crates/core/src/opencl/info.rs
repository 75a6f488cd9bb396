//! OpenCL's convention for answers of unknown length: ask for the size, then for the value. We use
//! it from both sides, since we ask drivers, and our filters answer programs.

use std::ffi::c_void;
use std::ptr::null_mut;

use cl_sys::{cl_int, cl_uint};

use super::code::Code;

/// An answer that claims more bytes than this is garbage, not a string.
const LARGEST_ANSWER: usize = 1 << 30;
/// How often to ask again when an answer grows between the count and the value.
const ATTEMPTS: usize = 4;

/// Something that answers `clGet*Info` questions.
pub trait Properties {
    /// Fills `value`, if there is one, and gives the answer's size in bytes.
    fn ask(&self, name: cl_uint, value: Option<&mut [u8]>) -> Result<usize, Code>;

    fn bytes(&self, name: cl_uint) -> Result<Vec<u8>, Code> {
        list(0, |value| self.ask(name, value))
    }

    /// A string, as C would read it. Drivers pad with NULs, or leave the NUL out.
    fn text(&self, name: cl_uint) -> Result<Vec<u8>, Code> {
        let mut text = self.bytes(name)?;
        text.truncate(memchr::memchr(0, &text).unwrap_or(text.len()));
        Ok(text)
    }

    fn fixed<const N: usize>(&self, name: cl_uint) -> Result<[u8; N], Code> {
        let mut value = [0; N];
        let size = self.ask(name, Some(&mut value))?;
        if size > 0 { Ok(value) } else { Err(Code::INVALID_VALUE) }
    }

    fn number(&self, name: cl_uint) -> Result<u32, Code> {
        self.fixed(name).map(u32::from_ne_bytes)
    }

    fn wide_number(&self, name: cl_uint) -> Result<u64, Code> {
        self.fixed(name).map(u64::from_ne_bytes)
    }
}

/// A `clGet*Info` function with its object filled in.
pub(super) struct Info<F>(pub F);

impl<F: Fn(cl_uint, usize, *mut c_void, *mut usize) -> cl_int> Properties for Info<F> {
    fn ask(&self, name: cl_uint, value: Option<&mut [u8]>) -> Result<usize, Code> {
        let (value_size, value) = raw_parts(value);
        let mut size = value_size;
        Code::with_one_retry(|| (self.0)(name, value_size, value.cast(), &mut size)).map(|()| size)
    }
}

pub(super) fn raw_parts<T>(buffer: Option<&mut [T]>) -> (usize, *mut T) {
    buffer.map_or((0, null_mut()), |buffer| (buffer.len(), buffer.as_mut_ptr()))
}

/// Asks `fill` for a count, then for that many items. The count may change in between.
pub fn list<T: Copy>(
    blank: T,
    fill: impl Fn(Option<&mut [T]>) -> Result<usize, Code>,
) -> Result<Vec<T>, Code> {
    let mut items = Vec::new();
    let mut count = fill(None)?;
    for _ in 0..ATTEMPTS {
        if count == 0 {
            break;
        }
        if count > LARGEST_ANSWER / size_of::<T>() || items.try_reserve_exact(count).is_err() {
            return Err(Code::OUT_OF_HOST_MEMORY);
        }
        items.resize(count, blank);
        count = match fill(Some(&mut items)) {
            Ok(count) => count,
            // A value that no longer fits is refused.
            Err(Code::INVALID_VALUE) => match fill(None)? {
                grown if grown > count => grown,
                _ => return Err(Code::INVALID_VALUE),
            },
            Err(code) => return Err(code),
        };
        if count <= items.len() {
            break;
        }
    }
    items.truncate(count);
    Ok(items)
}

/// Answers as `clGetDeviceIDs` does: as many of `items` as fit, and how many there are.
///
/// # Safety
/// `out` is NULL or holds `num_entries` items; `count` is NULL or writable.
pub unsafe fn reply<T>(
    items: impl ExactSizeIterator<Item = T>,
    num_entries: cl_uint,
    out: *mut T,
    count: *mut cl_uint,
) {
    // SAFETY: the caller's promise.
    unsafe { put(count, items.len() as cl_uint) };
    if !out.is_null() {
        for (index, item) in items.take(num_entries as usize).enumerate() {
            // SAFETY: `index` is below `num_entries`.
            unsafe { out.add(index).write(item) };
        }
    }
}

/// Answers as a `clGet*Info` call does.
///
/// # Safety
/// `value` is NULL or has `value_size` bytes; `size` is NULL or writable.
pub unsafe fn reply_info<T>(
    answer: &[T],
    value_size: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Result<(), Code> {
    let length = size_of_val(answer);
    if !value.is_null() {
        if value_size < length {
            return Err(Code::INVALID_VALUE);
        }
        // SAFETY: the answer fits.
        unsafe { value.copy_from_nonoverlapping(answer.as_ptr().cast(), length) };
    }
    // SAFETY: the caller's promise.
    unsafe { put(size, length) };
    Ok(())
}

/// Fills an optional output.
///
/// # Safety
/// `output` is NULL or writable.
pub unsafe fn put<T>(output: *mut T, value: T) {
    if !output.is_null() {
        // SAFETY: the caller's promise.
        unsafe { output.write(value) };
    }
}
