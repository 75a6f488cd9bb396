//! Starts the program, and ends as it does. Windows cannot turn one process into another.

use std::env::{split_paths, var, var_os};
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Environment::NeedCurrentDirectoryForExePathW;

use super::command_line::last_arguments;
use super::job::Job;
use super::{check, wide};

const PROGRAM_EXTENSIONS: [&str; 2] = ["com", "exe"];
const BATCH_EXTENSIONS: [&str; 2] = ["bat", "cmd"];

/// Runs `program`, which is the end of our own command line. Returns only if it does not start.
pub fn run_program(program: &[OsString]) -> io::Error {
    match command(program).and_then(run_to_its_end) {
        Ok(status) => std::process::exit(status.code().expect("every Windows status is a code")),
        Err(error) => error,
    }
}

fn command(program: &[OsString]) -> io::Result<Command> {
    let (name, arguments) = (&program[0], &program[1..]);
    let missing = || io::Error::new(io::ErrorKind::NotFound, "there is no such program");
    let file = std::path::absolute(find_program(name).ok_or_else(missing)?)?;
    let mut command = Command::new(&file);
    if !has_extension(&file, &BATCH_EXTENSIONS) {
        command.raw_arg(last_arguments(arguments.len()));
    } else if file.as_os_str().as_encoded_bytes().contains(&b'%') {
        return Err(io::Error::other("cmd would read the % in its path as a variable"));
    } else {
        // The standard library keeps cmd from acting on these, or refuses them.
        command.args(arguments);
    }
    Ok(command)
}

fn run_to_its_end(mut command: Command) -> io::Result<ExitStatus> {
    /// The program gets Ctrl-C from the console too, and decides what it means. A handler is not
    /// inherited, as ignoring would be.
    extern "system" fn carry_on(_: u32) -> i32 {
        1
    }
    // SAFETY: the handler does nothing.
    check(unsafe { SetConsoleCtrlHandler(Some(carry_on), 1) })?;
    let job = Job::around_us()?;
    let status = command.status();
    // A launcher may end and leave the real program running.
    job.release();
    status
}

/// The file that cmd would start for `name`.
pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    let is_bare = Path::new(name).file_name() == Some(name);
    // SAFETY: the name ends with NUL.
    let looks_here =
        !is_bare || unsafe { NeedCurrentDirectoryForExePathW(wide(name).as_ptr()) } != 0;
    let search_path = var_os("PATH").filter(|_| is_bare).unwrap_or_default();
    let listed = split_paths(&search_path).filter(|dir| !dir.as_os_str().is_empty());
    let dirs = looks_here.then(PathBuf::new).into_iter().chain(listed);

    let extensions = var("PATHEXT").unwrap_or(".COM;.EXE;.BAT;.CMD".into()).to_lowercase();
    let names = [""].into_iter().chain(extensions.split(';'));
    let names = names.map(|extension| OsString::from_iter([name, extension.as_ref()]));
    let can_start = [PROGRAM_EXTENSIONS, BATCH_EXTENSIONS].concat();
    let names: Vec<_> = names.filter(|name| has_extension(name.as_ref(), &can_start)).collect();
    let mut files = dirs.flat_map(|dir| names.iter().map(move |name| dir.join(name)));
    // The Store's programs, such as python.exe, are links that only starting them can follow.
    let found = files.find(|file| file.symlink_metadata().is_ok_and(|facts| !facts.is_dir()));
    // Starting any other file that is there gives the truest error.
    found.or_else(|| (looks_here && Path::new(name).exists()).then(|| name.into()))
}

fn has_extension(file: &Path, any: &[&str]) -> bool {
    file.extension().is_some_and(|own| any.iter().any(|other| own.eq_ignore_ascii_case(other)))
}
