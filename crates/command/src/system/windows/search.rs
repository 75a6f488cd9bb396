//! Finds a program's file as cmd does, since `CreateProcess` by itself searches in another order.

use std::env::{split_paths, var, var_os};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use windows_sys::Win32::System::Environment::NeedCurrentDirectoryForExePathW;

use super::wide;

const PROGRAM_EXTENSIONS: [&str; 2] = ["com", "exe"];
const BATCH_EXTENSIONS: [&str; 2] = ["bat", "cmd"];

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

pub fn is_batch_file(file: &Path) -> bool {
    has_extension(file, &BATCH_EXTENSIONS)
}

/// One of Windows's own programs, whatever `PATH` and the current folder hold.
pub fn system_file(name: &str) -> PathBuf {
    Path::new(&var_os("SystemRoot").unwrap_or(r"C:\Windows".into())).join("System32").join(name)
}
