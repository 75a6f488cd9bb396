//! The drivers that are installed, in the order in which a loader opens them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use opencl_target_core::device::{Driver, Precedence, Problem, Severity};

use super::environments::{Environments, OwnDir};
use super::loader::{LoaderFacts, icd_files, is_icd};
use crate::variables::{FILENAMES_VARIABLE, VENDORS_VARIABLE, is_proxy, paths_in, variable};

const SYSTEM_DIR: &str = "/etc/OpenCL/vendors";
/// Conda replaces this in an `.icd` file with the environment's folder, and pip does not. Intel's
/// wheels have such files, even for drivers that they lack.
const PLACEHOLDER: &str = "/opt/anaconda1anaconda2anaconda3";

/// Each driver, or what is wrong with its `.icd` file. `program` may bring drivers of its own.
pub fn installed(
    loader: Option<&LoaderFacts>,
    program: Option<&OsStr>,
) -> Vec<Result<Driver, Problem>> {
    let added = paths_in(FILENAMES_VARIABLE).into_iter().filter(|path| !is_proxy(path));
    let added = added.map(|path| Ok(Driver::from_library(path)));
    let mut drivers: Vec<_> = added.collect();

    let environments = Environments::of(program);
    let mut own_dirs = Vec::new();
    let system_dir = system_dir();
    match variable(VENDORS_VARIABLE).map(PathBuf::from) {
        Some(proxy) if is_proxy(&proxy) => {}
        // ocl-icd also takes one `.icd` file, by its name alone or by path, or one library.
        Some(file) if !file.is_dir() && is_icd(&file) => {
            let in_system = Some(system_dir.join(&file)).filter(|path| path.exists());
            let is_bare = file.parent() == Some("".as_ref());
            drivers.extend(read_icd(in_system.filter(|_| is_bare).unwrap_or(file), None));
        }
        Some(library) if !library.is_dir() && library.to_string_lossy().contains(".so") => {
            drivers.push(Ok(Driver::from_library(library)));
        }
        Some(dir) => drivers.extend(read_dir(&dir, None)),
        None => {
            drivers.extend(read_dir(&system_dir, None));
            own_dirs.extend(environments.vendors_dirs());
            let built_in = loader.iter().flat_map(|loader| &loader.vendors_dirs);
            own_dirs.extend(built_in.map(|dir| OwnDir::named(dir.into(), Precedence::First)));
        }
    }
    own_dirs.extend(environments.pyopencl_dirs());

    let system_dirs = [system_dir, SYSTEM_DIR.into()].map(fs::canonicalize);
    let mut seen: HashSet<_> = system_dirs.into_iter().flatten().collect();
    for own in own_dirs {
        if let Some(dir) = fs::canonicalize(&own.path).ok().filter(|dir| seen.insert(dir.clone())) {
            drivers.extend(read_dir(&dir, Some(&own)));
        }
    }
    drivers
}

fn system_dir() -> PathBuf {
    variable("OPENCL_VENDOR_PATH").unwrap_or(SYSTEM_DIR.into()).into()
}

/// Whether `OCL_ICD_VENDORS` points loaders away from the system's drivers.
pub fn has_private_vendors() -> bool {
    variable(VENDORS_VARIABLE).is_some_and(|named| Path::new(&named) != system_dir())
}

/// The folder in which this machine's programs would find a new `.icd` file.
pub fn vendors_dir(loader: Option<&LoaderFacts>) -> PathBuf {
    let named = [VENDORS_VARIABLE, "OPENCL_VENDOR_PATH"].into_iter().filter_map(variable);
    let built_in = loader.iter().flat_map(|loader| loader.vendors_dirs.clone());
    named.chain(built_in).map(PathBuf::from).find(|dir| dir.is_dir()).unwrap_or_else(system_dir)
}

/// `own` is `None` for the system's folder.
fn read_dir(dir: &Path, own: Option<&OwnDir>) -> impl Iterator<Item = Result<Driver, Problem>> {
    let trusted = icd_files(dir).filter(move |path| own.is_none_or(|own| own.trusts(path)));
    trusted.filter_map(move |path| read_icd(path, own))
}

/// Gives `None` for a file that stands for nothing.
fn read_icd(path: PathBuf, own: Option<&OwnDir>) -> Option<Result<Driver, Problem>> {
    // Reading a pipe could block for ever.
    let bytes = fs::metadata(&path).and_then(|facts| {
        if facts.is_file() { fs::read(&path) } else { Err(io::Error::other("not a file")) }
    });
    let mut driver = Driver {
        icd_file: Some(path.clone().into()),
        precedence: own.map(|own| own.precedence).unwrap_or_default(),
        ..Driver::default()
    };
    let (severity, message) = match bytes.as_deref().map(library_name) {
        Ok(Ok(name)) => {
            driver.library = locate(name.as_ref(), &path, own)?.into();
            if Path::new(name).starts_with(PLACEHOLDER) {
                driver.precedence = Precedence::Last;
            }
            return Some(Ok(driver));
        }
        Ok(Err(cause)) => (Severity::Failure, format!("loaders skip this file, since it {cause}")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            (Severity::Leftover, format!("cannot be read: {error}"))
        }
        Err(error) => (Severity::Failure, format!("cannot be read: {error}")),
    };
    Some(Err(Problem::new(severity, message).of_driver(&driver)))
}

/// The library that `icd_file` means by `name`.
fn locate(name: &Path, icd_file: &Path, own: Option<&OwnDir>) -> Option<PathBuf> {
    let prefix = icd_file.ancestors().nth(4);
    let is_usable = |file: &PathBuf| file.is_file() && own.is_none_or(|own| own.trusts(file));
    if let Ok(rest) = name.strip_prefix(PLACEHOLDER) {
        return Some(prefix?.join(rest)).filter(is_usable);
    }
    // An environment's loader finds a bare name beside the file, or in that environment.
    let dirs =
        icd_file.parent().map(PathBuf::from).into_iter().chain(prefix.map(|it| it.join("lib")));
    let nearby = dirs.filter(|_| own.is_some()).map(|dir| dir.join(name)).find(is_usable);
    Some(nearby.unwrap_or(name.into()))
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
