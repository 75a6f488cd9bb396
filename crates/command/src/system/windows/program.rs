//! Starts the program, and ends as it does. Windows cannot turn one process into another.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::windows::fs::FileExt;
use std::path::{Path, PathBuf};
use std::ptr::null;
use std::sync::OnceLock;

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{
    CTRL_CLOSE_EVENT, GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
    SetConsoleCtrlHandler,
};
use windows_sys::Win32::System::Threading::{
    CreateProcessW, GetExitCodeProcess, GetStartupInfoW, INFINITE, PROCESS_INFORMATION,
    STARTF_USESHOWWINDOW, STARTF_USESTDHANDLES, STARTUPINFOW, WaitForSingleObject,
};

use super::command_line::{batch_line, last_arguments};
use super::job::Job;
use super::search::{find_program, is_batch_file, system_file};
use super::{check, wide};

/// Ends the program and its children if we are ended.
static JOB: OnceLock<Job> = OnceLock::new();

/// Runs `program`, which is the end of our own command line. Returns only if it does not start.
pub fn run_program(program: &[OsString]) -> io::Error {
    match run_to_its_end(&program[0], &program[1..]) {
        Ok(status) => std::process::exit(status as i32),
        Err(error) => error,
    }
}

fn run_to_its_end(name: &OsStr, arguments: &[OsString]) -> io::Result<u32> {
    let file = std::path::absolute(locate_program(name)?)?;
    // SAFETY: the handler only changes the job's limits, which any thread may do.
    check(unsafe { SetConsoleCtrlHandler(Some(on_console_event), 1) })?;
    // Some terminals end their processes outright as they close, and a window must outlive that.
    if !has_a_window(&file) {
        let _ = JOB.set(Job::around_us()?);
    }
    let status = if is_batch_file(&file) {
        batch_line(&file, arguments).and_then(|line| start_and_wait(&system_file("cmd.exe"), &line))
    } else {
        let rest = last_arguments(arguments.len());
        let line = ["\"".as_ref(), file.as_os_str(), "\" ".as_ref(), &rest];
        start_and_wait(&file, &OsString::from_iter(line))
    };
    // A launcher may end and leave the real program running.
    JOB.get().inspect(|job| job.release());
    status
}

/// The file that [`run_program`] would start.
pub fn locate_program(name: &OsStr) -> io::Result<PathBuf> {
    find_program(name)
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "there is no such program"))
}

/// The program gets Ctrl-C from the console too, and decides what it means. A handler is not
/// inherited, as ignoring would be.
extern "system" fn on_console_event(event: u32) -> i32 {
    // Windows is about to end us. The console's own programs are told so too, and may need time to
    // save. A window that a batch file opened is not told, and should stay.
    if event >= CTRL_CLOSE_EVENT {
        JOB.get().inspect(|job| job.release());
    }
    1
}

/// Whether the file's header says that it is a program for the desktop rather than for a console.
fn has_a_window(file: &Path) -> bool {
    const WHERE_THE_HEADER_IS: u64 = 0x3c;
    const SUBSYSTEM_IN_THE_HEADER: u64 = 92;
    const GRAPHICAL: u16 = 2;
    let read = || {
        let (file, mut header, mut subsystem) = (File::open(file)?, [0; 4], [0; 2]);
        file.seek_read(&mut header, WHERE_THE_HEADER_IS)?;
        file.seek_read(
            &mut subsystem,
            u64::from(u32::from_le_bytes(header)) + SUBSYSTEM_IN_THE_HEADER,
        )?;
        io::Result::Ok(u16::from_le_bytes(subsystem))
    };
    read().is_ok_and(|subsystem| subsystem == GRAPHICAL)
}

/// The standard library cannot pass on how a window is to be shown, as `start /min` asks for.
fn start_and_wait(file: &Path, line: &OsStr) -> io::Result<u32> {
    let (mut ours, mut process, mut status) =
        (STARTUPINFOW::default(), PROCESS_INFORMATION::default(), 0);
    // SAFETY: both strings end with NUL, and each record has the size that it states. The process's
    // handles stay open until we exit, which is next.
    unsafe {
        GetStartupInfoW(&mut ours);
        let its = STARTUPINFOW {
            cb: size_of::<STARTUPINFOW>() as u32,
            dwFlags: ours.dwFlags & STARTF_USESHOWWINDOW | STARTF_USESTDHANDLES,
            wShowWindow: ours.wShowWindow,
            hStdInput: GetStdHandle(STD_INPUT_HANDLE),
            hStdOutput: GetStdHandle(STD_OUTPUT_HANDLE),
            hStdError: GetStdHandle(STD_ERROR_HANDLE),
            ..STARTUPINFOW::default()
        };
        for stream in [its.hStdInput, its.hStdOutput, its.hStdError] {
            SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
        }
        let (file, mut line) = (wide(file), wide(line));
        let (file, line) = (file.as_ptr(), line.as_mut_ptr());
        check(CreateProcessW(
            file,
            line,
            null(),
            null(),
            1,
            0,
            null(),
            null(),
            &its,
            &mut process,
        ))?;
        WaitForSingleObject(process.hProcess, INFINITE);
        check(GetExitCodeProcess(process.hProcess, &mut status))?;
    }
    Ok(status)
}
