//! Finds the proxy driver's files. An unpacked zip has them beside the command. Otherwise we write
//! out the copies that we carry, to a folder in the user's own profile.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::{env, fs};

use opencl_target_core::printable::{brief, printable_error};
use windows_sys::Win32::Foundation::{FreeLibrary, MAX_PATH};
use windows_sys::Win32::Globalization::{CP_ACP, WideCharToMultiByte};
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;
use windows_sys::Win32::System::Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SetThreadErrorMode};
use windows_sys::Win32::System::LibraryLoader::LoadLibraryA;
use xxhash_rust::xxh64::xxh64;

use super::{check, wide};
use crate::failure::Failure;

/// How the proxy drivers' file names start.
pub const PROXY_STEM: &str = "opencl_target_proxy";

/// Each width's file. Its contents are empty if this build does not carry it.
const CARRIED: [(&str, &[u8]); 2] = [
    ("opencl_target_proxy.dll", include_bytes!(env!("CARRIED_PROXY"))),
    ("opencl_target_proxy32.dll", include_bytes!(env!("CARRIED_PROXY32"))),
];

/// The proxy of our own width, then the 32-bit one if there is one. A loader passes over the one
/// that it cannot open.
pub fn proxy_files() -> Result<Vec<PathBuf>, Failure> {
    static FOUND: OnceLock<Result<Vec<PathBuf>, String>> = OnceLock::new();
    FOUND.get_or_init(find).clone().map_err(Failure::Unenforceable)
}

fn find() -> Result<Vec<PathBuf>, String> {
    let beside = env::current_exe().and_then(|command| usable_in(&command.with_file_name("")));
    beside.or_else(|not_beside| {
        write_copies().and_then(|dir| usable_in(&dir)).map_err(|no_copy| {
            format!(
                "there is no usable proxy driver beside the command ({not_beside}), nor in \
                 LOCALAPPDATA ({no_copy}). Unpack the whole zip to a short path of ASCII letters"
            )
        })
    })
}

/// A loader that cannot open the proxy shows every device, so we first open it as a loader would.
fn usable_in(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let plain = plain_name(dir);
    let mut files = Vec::new();
    for (name, carried) in CARRIED {
        let file = plain.join(name);
        if file.is_file() {
            files.push(file);
        } else if files.is_empty() || !carried.is_empty() {
            return Err(io::Error::other(format!("{name} is missing")));
        }
    }
    let shown = brief(dir.as_os_str().as_encoded_bytes());
    if plain.as_os_str().as_encoded_bytes().contains(&b';') {
        return Err(io::Error::other(format!("a loader would split {shown} at its semicolon")));
    }
    open_as_a_loader(&files[0]).map_err(|error| {
        io::Error::other(format!("a loader cannot open it in {shown}: {}", printable_error(&error)))
    })?;
    Ok(files)
}

/// Loaders read paths in the system's code page, from a list with semicolons. Where a folder's
/// name might not survive that, or cmd, this gives its short name, if the disk keeps those.
fn plain_name(dir: &Path) -> PathBuf {
    const LONGEST_PLAIN: usize = 200;
    let text = dir.as_os_str().as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii() && !b";%!".contains(byte);
    if text.len() <= LONGEST_PLAIN && text.iter().all(is_plain) {
        return dir.into();
    }
    let mut short = [0; MAX_PATH as usize];
    // SAFETY: the path ends with NUL, and the function gets the buffer's true length.
    let length = unsafe { GetShortPathNameW(wide(dir).as_ptr(), short.as_mut_ptr(), MAX_PATH) };
    let short = short.get(..length as usize).filter(|short| !short.is_empty());
    short.map_or(dir.into(), |short| OsString::from_wide(short).into())
}

fn open_as_a_loader(file: &Path) -> io::Result<()> {
    let mut name = [0; MAX_PATH as usize];
    let (path, capacity) = (wide(file), name.len() as i32);
    // SAFETY: both paths end with NUL, and the first call gets the buffer's true length. The
    // proxy does nothing until a loader calls it.
    unsafe {
        let (from, to) = (path.as_ptr(), name.as_mut_ptr());
        check(WideCharToMultiByte(CP_ACP, 0, from, -1, to, capacity, null(), null_mut()))?;
        // A damaged file would otherwise be reported in a dialog.
        SetThreadErrorMode(SEM_FAILCRITICALERRORS, null_mut());
        let library = LoadLibraryA(name.as_ptr());
        check((!library.is_null()).into())?;
        check(FreeLibrary(library))
    }
}

/// Each release has a folder of its own, since running programs may use an earlier one.
fn write_copies() -> io::Result<PathBuf> {
    let profile = env::var_os("LOCALAPPDATA").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let profile = profile.ok_or_else(|| io::Error::other("that variable names no folder"))?;
    let release = CARRIED.iter().fold(0, |hash, (_, contents)| xxh64(contents, hash));
    let dir = profile.join("opencl-target").join(format!("{release:016x}"));
    for (name, contents) in CARRIED.into_iter().filter(|(_, contents)| !contents.is_empty()) {
        let is_there = || fs::read(dir.join(name)).is_ok_and(|found| found == contents);
        if !is_there() {
            // It is put in place whole, so that launches running at once never see part of it.
            fs::create_dir_all(&dir)?;
            let mut file = tempfile::NamedTempFile::new_in(&dir)?;
            file.write_all(contents)?;
            // Another launch may have been quicker, and a DLL that is in use cannot be replaced.
            if let Err(refused) = file.persist(dir.join(name))
                && !is_there()
            {
                return Err(refused.error);
            }
        }
    }
    Ok(dir)
}
