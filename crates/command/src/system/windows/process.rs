//! This process's own settings: its streams when it is a probe, and whether it is elevated.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetTokenInformation, TOKEN_MANDATORY_LABEL, TOKEN_QUERY,
    TokenIntegrityLevel,
};
use windows_sys::Win32::System::Console::{STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_MEDIUM_RID;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::check;

/// Takes standard output for the report, and sends whatever else is printed to standard error.
pub fn become_probe() -> io::Result<File> {
    let report = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: the streams are open, and the other call has no precondition.
    unsafe {
        // A driver may share our C runtime, or start one of its own that asks the system.
        libc::dup2(2, 1);
        SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle());
        // A crash or a missing DLL would otherwise wait for a click in a dialog.
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    }
    Ok(report.into())
}

/// Loaders ignore their variables above an ordinary user's integrity level.
pub fn is_elevated() -> io::Result<bool> {
    // The label is followed by the identifier that it points to.
    let mut label = [TOKEN_MANDATORY_LABEL::default(); 16];
    let (mut token, size) = (null_mut(), size_of_val(&label) as u32);
    // SAFETY: each call gets open handles and the buffer's true size. An integrity identifier has
    // one sub-authority, which is the level.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let _closed_on_return = OwnedHandle::from_raw_handle(token);
        let buffer = label.as_mut_ptr();
        check(GetTokenInformation(token, TokenIntegrityLevel, buffer.cast(), size, &mut 0))?;
        Ok(*GetSidSubAuthority((*buffer).Label.Sid, 0) > SECURITY_MANDATORY_MEDIUM_RID as u32)
    }
}
