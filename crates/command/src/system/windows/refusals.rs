//! The cases in which we know that a program's loader would not open the proxy, and so would show
//! every device.

use std::env::var_os;
use std::ffi::OsStr;
use std::path::Path;

use opencl_target_core::os::{SYSTEM_LOADER, obeys};
use opencl_target_core::printable::brief;
use windows_sys::Win32::Storage::FileSystem::GetBinaryTypeW;
use windows_sys::Win32::System::WindowsProgramming::SCS_32BIT_BINARY;

use super::process::is_elevated;
use super::proxy_file::proxy_files;
use super::search::find_program;
use super::wide;
use crate::failure::Failure;
use crate::output::tell;

const TO_GET_BOTH_PROXIES: &str = "Use the zip or a wheel, or build again after `rustup target add \
                                   i686-pc-windows-msvc`";

/// `program` is `None` for `env`.
pub fn check_can_steer(program: Option<&OsStr>) -> Result<(), Failure> {
    let refuse = |reason| Err(Failure::Unenforceable(reason));
    if is_elevated().map_err(|error| Failure::System("tell whether we are elevated", error))? {
        return refuse(
            "OpenCL loaders ignore their variables in an elevated process. Use a terminal that was \
             not started as administrator"
                .into(),
        );
    }
    let program = program.and_then(find_program);
    let is_32_bit = program.as_deref().is_some_and(is_32_bit);
    if proxy_files()?.len() < 2 {
        let lack = "the 32-bit proxy driver is missing, so a 32-bit program would see every device";
        if is_32_bit {
            return refuse(format!("{lack}. {TO_GET_BOTH_PROXIES}"));
        }
        tell(format_args!("warning: {lack}. {TO_GET_BOTH_PROXIES}"));
    }

    // The probes inspect the loader that this command finds. But a program looks beside its own
    // file first, and a 32-bit one then looks in another system folder.
    let beside = program.map(|program| program.with_file_name(SYSTEM_LOADER));
    let system_dir = var_os("SystemRoot").filter(|_| is_32_bit);
    let narrow = system_dir.map(|dir| Path::new(&dir).join("SysWOW64").join(SYSTEM_LOADER));
    let loader = beside.into_iter().chain(narrow).find(|file| file.is_file());
    loader.as_deref().and_then(disobedience).map_or(Ok(()), refuse)
}

/// Why this library cannot be steered, if it cannot.
pub fn disobedience(loader: &Path) -> Option<String> {
    (!std::fs::read(loader).is_ok_and(|file| obeys(&file))).then(|| {
        format!(
            "{} ignores OCL_ICD_FILENAMES, so it is a loader from before 2019, or no loader. \
             Update the GPU's driver, or remove that file if a program brought it",
            brief(loader.as_os_str().as_encoded_bytes())
        )
    })
}

fn is_32_bit(program: &Path) -> bool {
    let mut kind = 0;
    // SAFETY: the path ends with NUL.
    unsafe { GetBinaryTypeW(wide(program).as_ptr(), &mut kind) != 0 && kind == SCS_32BIT_BINARY }
}
