//! The drivers that an environment tells the loader about, and how to tell it of fewer.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::environment::{Environment, Setting};

pub const VENDORS_VARIABLE: &str = "OCL_ICD_VENDORS";
pub const FILENAMES_VARIABLE: &str = "OCL_ICD_FILENAMES";

#[derive(Clone, Debug)]
pub struct Driver {
    /// The `.icd` file, or the variable, that names it.
    pub origin: OsString,
    /// The library to load, or why the `.icd` file names none.
    pub library: Result<OsString, String>,
}

impl Driver {
    /// Khronos's and CUDA's loaders add these to the folder's; ocl-icd does not read them.
    pub fn is_added(&self) -> bool {
        self.origin == FILENAMES_VARIABLE
    }

    fn from_file(path: PathBuf) -> Self {
        let read = || {
            // Reading a pipe could block for ever.
            if !fs::metadata(&path)?.is_file() {
                return Err(io::Error::other("not a file"));
            }
            fs::read(&path)
        };
        let library = match read().as_deref().map(<[u8]>::trim_ascii) {
            Ok([]) => Err("names no library".to_owned()),
            Ok(name) => Ok(os_string(name)),
            Err(error) => Err(format!("cannot be read: {error}")),
        };
        Self { origin: path.into(), library }
    }
}

fn os_string(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).to_owned();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// Only Linux keeps its drivers in `.icd` files.
pub fn installed(environment: &Environment) -> Vec<Driver> {
    if !cfg!(target_os = "linux") {
        return Vec::new();
    }
    let named = |variable: &str, library: &OsStr| Driver {
        origin: variable.into(),
        library: Ok(library.into()),
    };
    let mut drivers: Vec<_> = environment
        .paths(FILENAMES_VARIABLE)
        .filter(|library| !library.as_os_str().is_empty())
        .map(|library| named(FILENAMES_VARIABLE, library.as_os_str()))
        .collect();

    let default = environment.get("OPENCL_VENDOR_PATH").unwrap_or("/etc/OpenCL/vendors".as_ref());
    let chosen = environment.get(VENDORS_VARIABLE).map(Path::new);
    match chosen {
        // ocl-icd also takes one `.icd` file, by its name alone or by path, or one library.
        Some(file) if !file.is_dir() && is_icd(file) => {
            let in_default = Path::new(default).join(file);
            drivers.push(Driver::from_file(if in_default.exists() {
                in_default
            } else {
                file.into()
            }));
        }
        Some(library) if !library.is_dir() && library.to_string_lossy().contains(".so") => {
            drivers.push(named(VENDORS_VARIABLE, library.as_os_str()));
        }
        folder => {
            let entries = fs::read_dir(folder.unwrap_or(default.as_ref())).into_iter().flatten();
            let files = entries.flatten().map(|entry| entry.path()).filter(|path| is_icd(path));
            drivers.extend(files.map(Driver::from_file));
        }
    }
    drivers
}

pub fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

pub fn icd_text(library: &OsStr) -> Vec<u8> {
    [library.as_encoded_bytes(), b"\n"].concat()
}

/// Makes any loader read `folder` instead of its own. CUDA's needs the trailing slash.
pub fn folder_setting(folder: &Path) -> Setting {
    (VENDORS_VARIABLE, Some(folder.join("").into()))
}

/// Settings that leave only `drivers`, each named to the loader in the way that it was.
pub fn only(drivers: &[&Driver], new_folder: &Path) -> io::Result<[Setting; 2]> {
    fs::create_dir(new_folder)?;
    let mut added = Vec::new();
    for driver in drivers {
        let Ok(library) = &driver.library else { continue };
        if driver.is_added() {
            added.push(library);
        } else {
            let name = Path::new(&driver.origin).file_name().unwrap_or_default();
            fs::write(new_folder.join(name).with_extension("icd"), icd_text(library))?;
        }
    }
    let added = std::env::join_paths(added).map_err(io::Error::other)?;
    Ok([
        folder_setting(new_folder),
        (FILENAMES_VARIABLE, Some(added).filter(|list| !list.is_empty())),
    ])
}
