//! Users and groups, as the system's database has them.
//!
//! The C library keeps each record only until the next look-up. The command has one thread, and
//! every function here copies what it needs before it returns.

use std::ffi::{CStr, c_char};

/// The user's name, or else the number.
pub fn user_name(uid: libc::uid_t) -> String {
    // SAFETY: the record is NULL or valid, and its name is a C string.
    unsafe { libc::getpwuid(uid).as_ref().map_or(uid.to_string(), |user| text(user.pw_name)) }
}

/// The group's name, and the names of its members. `None` if the database lacks the group.
pub fn group(gid: libc::gid_t) -> Option<(String, Vec<String>)> {
    // SAFETY: the record is NULL or valid, and its members are C strings that end with NULL.
    unsafe {
        let group = libc::getgrgid(gid).as_ref()?;
        let members = (0..).map(|index| *group.gr_mem.add(index)).take_while(|it| !it.is_null());
        Some((text(group.gr_name), members.map(|name| text(name)).collect()))
    }
}

/// # Safety
/// `string` is a C string.
unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}
