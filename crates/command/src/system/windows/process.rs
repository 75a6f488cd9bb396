//! This process's own settings: its streams when it is a probe, whether it is
//! elevated, and who started it.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetTokenInformation, TOKEN_MANDATORY_LABEL, TOKEN_QUERY,
    TokenIntegrityLevel,
};
use windows_sys::Win32::System::Console::{STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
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

/// Why no loader would obey this process's variables, if none would.
pub fn loaders_ignore_variables() -> Option<&'static str> {
    is_elevated()
        .unwrap_or(false)
        .then_some("loaders ignore their variables in an elevated process")
}

/// The name of the program that started us, in lower case and without `.exe`.
pub fn parent_name() -> Option<String> {
    let mut entry =
        PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    let mut processes = Vec::new();
    // SAFETY: a valid snapshot is ours to close, and the entry states its own size.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        let _closed_on_return =
            (snapshot != INVALID_HANDLE_VALUE).then(|| OwnedHandle::from_raw_handle(snapshot))?;
        let mut has_one = Process32FirstW(snapshot, &mut entry);
        while has_one != 0 {
            processes.push(entry);
            has_one = Process32NextW(snapshot, &mut entry);
        }
    }
    let with_id = |id| processes.iter().find(|process| process.th32ProcessID == id);
    let file = with_id(with_id(std::process::id())?.th32ParentProcessID)?.szExeFile;
    let name = String::from_utf16_lossy(file.split(|&unit| unit == 0).next()?).to_lowercase();
    Some(name.trim_end_matches(".exe").into())
}
