//! The drivers that are installed, in the order in which a loader opens them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use opencl_target::device::{Driver, Problem, Severity};
use rustix::process::geteuid;

use super::loader::LoaderFacts;
use super::process::find_program;
use crate::variables::{FILENAMES_VARIABLE, VENDORS_VARIABLE, is_proxy, paths_in, variable};

const SYSTEM_DIR: &str = "/etc/OpenCL/vendors";

/// Each driver, or what is wrong with its `.icd` file. `program` may bring drivers of its own.
pub fn installed(
    loader: Option<&LoaderFacts>,
    program: Option<&OsStr>,
) -> Vec<Result<Driver, Problem>> {
    let named = |library: PathBuf| Ok(Driver::from_library(library));
    let is_read = loader.is_none_or(|loader| loader.reads_filenames);
    let added = paths_in(FILENAMES_VARIABLE).into_iter().filter(|path| is_read && !is_proxy(path));
    let mut drivers: Vec<_> = added.map(named).collect();

    let system_dir = PathBuf::from(variable("OPENCL_VENDOR_PATH").unwrap_or(SYSTEM_DIR.into()));
    match variable(VENDORS_VARIABLE).map(PathBuf::from) {
        // ocl-icd also takes one `.icd` file, by its name alone or by path, or one library.
        Some(file) if !file.is_dir() && is_icd(&file) => {
            let in_system = Some(system_dir.join(&file)).filter(|path| path.exists());
            let is_bare = file.parent() == Some("".as_ref());
            drivers.push(read_icd(in_system.filter(|_| is_bare).unwrap_or(file), false));
        }
        Some(library) if !library.is_dir() && library.to_string_lossy().contains(".so") => {
            drivers.push(named(library));
        }
        Some(dir) => drivers.extend(read_dir(&dir, false)),
        None => {
            drivers.extend(read_dir(&system_dir, false));
            let prefixes = [program.and_then(prefix_of), variable("CONDA_PREFIX").map(Into::into)];
            let dirs = prefixes.into_iter().flatten().map(|it| it.join("etc/OpenCL/vendors"));
            let mut seen = vec![system_dir, SYSTEM_DIR.into()];
            seen = seen.into_iter().filter_map(|dir| fs::canonicalize(dir).ok()).collect();
            for dir in
                dirs.chain(loader.and_then(|loader| loader.vendors_dir.clone().map(PathBuf::from)))
            {
                if let Some(dir) = fs::canonicalize(dir).ok().filter(|dir| !seen.contains(dir)) {
                    drivers.extend(read_dir(&dir, true));
                    seen.push(dir);
                }
            }
        }
    }
    drivers
}

/// The folder above the one that holds `program`, which is looked up as a shell would.
fn prefix_of(program: &OsStr) -> Option<PathBuf> {
    let path = find_program(program)?;
    // Anyone can make /tmp/etc, and so could put a driver beside a program in /tmp/build.
    let trusted = [0, geteuid().as_raw(), fs::metadata(&path).ok()?.uid()];
    let has_drivers = |prefix: &PathBuf| {
        fs::symlink_metadata(prefix.join("etc")).is_ok_and(|etc| trusted.contains(&etc.uid()))
            && prefix.join("etc/OpenCL").is_dir()
    };
    // A link such as a virtual environment's python may belong to the prefix that it points into.
    let paths = [fs::canonicalize(&path).ok(), Some(path)].into_iter().flatten().rev();
    paths.filter_map(|path| Some(path.parent()?.join(".."))).find(has_drivers)
}

fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

fn read_dir(
    dir: &Path,
    is_from_environment: bool,
) -> impl Iterator<Item = Result<Driver, Problem>> {
    let files = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| is_icd(path)).map(move |path| read_icd(path, is_from_environment))
}

fn read_icd(path: PathBuf, is_from_environment: bool) -> Result<Driver, Problem> {
    // Reading a pipe could block for ever.
    let bytes = fs::metadata(&path).and_then(|facts| {
        if facts.is_file() { fs::read(&path) } else { Err(io::Error::other("not a file")) }
    });
    let mut driver =
        Driver { icd_file: Some(path.clone().into()), is_from_environment, ..Driver::default() };
    let (severity, message) = match bytes.as_deref().map(library_name) {
        Ok(Ok(name)) => {
            // An environment's loader finds a bare name in that environment.
            let own = path.ancestors().nth(4).map(|prefix| prefix.join("lib").join(name));
            let own = own.filter(|own| is_from_environment && own.is_file());
            driver.library = own.map_or(name.into(), Into::into);
            return Ok(driver);
        }
        Ok(Err(cause)) => (Severity::Failure, format!("loaders skip this file, since it {cause}")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            (Severity::Leftover, format!("cannot be read: {error}"))
        }
        Err(error) => (Severity::Failure, format!("cannot be read: {error}")),
    };
    Err(Problem::new(severity, message).of_driver(&driver))
}

/// A loader takes the first line exactly as it is.
fn library_name(text: &[u8]) -> Result<&OsStr, &'static str> {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    match line {
        [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            Err("starts with a byte-order mark; save it as plain UTF-8")
        }
        _ if line.trim_ascii().is_empty() => Err("names no library on its first line"),
        [.., b'\r'] => Err("has a carriage return after the name; save it with Unix line endings"),
        _ if line.trim_ascii() != line => Err("has a space before or after the name; remove it"),
        _ => Ok(OsStr::from_bytes(line)),
    }
}
