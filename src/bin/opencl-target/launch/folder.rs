//! The folder that a launched program's loader reads: an `.icd` file for each chosen driver
//! and, unless the library is installed, our layer.
//!
//! The layer lies beside the `.icd` files so that, if the cache is cleared under a running
//! shell, its programs see no device rather than all of a driver's.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::Xxh3;

use super::private;
use crate::environment::Environment;
use crate::os;
use crate::survey::drivers::{icd_text, is_icd};

pub const LIBRARY_NAME: &str = "libopencl_target.so.0";
const BUNDLED_LIBRARY: &[u8] = include_bytes!(env!("BUNDLED_LIBRARY"));

const PREFIX: &str = "drivers-";
/// Long-running jobs and shells may still point at a folder, so it outlives the inventory.
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Finds or makes the folder for these drivers, checking every byte of it.
pub fn prepare(
    environment: &Environment,
    libraries: &[&OsStr],
    with_layer: bool,
) -> io::Result<PathBuf> {
    let mut texts = Vec::new();
    for &library in libraries {
        // The program may change its folder before it loads the driver.
        let has_folder = library.as_bytes().contains(&b'/');
        let library =
            if has_folder { std::path::absolute(library)?.into() } else { library.to_owned() };
        texts.push(icd_text(&library));
    }
    let mut files: Vec<_> = texts
        .iter()
        .enumerate()
        .map(|(number, text)| (format!("{number}.icd"), &text[..]))
        .collect();
    if with_layer {
        files.push((LIBRARY_NAME.to_owned(), BUNDLED_LIBRARY));
    }
    let mut hash = Xxh3::new();
    files.iter().for_each(|(_, bytes)| hash.update(bytes));
    let name = format!("{PREFIX}{:016x}", hash.digest());

    let prepare_in = |root: PathBuf| {
        let folder = root.join(&name);
        if with_layer && !can_list(&folder) {
            return Err(io::Error::other("the folder's path holds a colon"));
        }
        fill(&folder, &files)?;
        if with_layer && !os::may_access(&folder.join(LIBRARY_NAME), libc::X_OK) {
            return Err(io::Error::other("the folder may not hold programs"));
        }
        Ok(folder)
    };
    match private::roots(environment).find_map(|root| prepare_in(root).ok()) {
        Some(folder) => Ok(folder),
        None => prepare_in(private::unguessable_root()?),
    }
}

/// Whether `path` can stand in a colon-separated list.
pub fn can_list(path: &Path) -> bool {
    !path.as_os_str().as_bytes().contains(&b':')
}

fn fill(folder: &Path, files: &[(String, &[u8])]) -> io::Result<()> {
    // Only what is there and wrong is removed: another launch may be making the same folder.
    if fs::symlink_metadata(folder).is_ok() && !(folder.is_dir() && private::is_ours(folder)) {
        private::remove(folder)?;
    }
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if is_icd(&entry.path()) && !files.iter().any(|(name, _)| entry.file_name() == **name) {
            private::remove(&entry.path())?;
        }
    }
    for (name, bytes) in files {
        let path = folder.join(name);
        if private::read(&path).as_deref() != Some(bytes) {
            private::write(&path, bytes, 0o700, SystemTime::now())?;
        }
    }
    Ok(())
}

pub fn note_use(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
}

/// Every new folder needs a rehearsal, so doing this before each one keeps up with them.
pub fn clear_unused_beside(folder: &Path) {
    for (used, other) in private::by_age(folder.parent().unwrap_or(folder), PREFIX) {
        if other != folder && used.elapsed().is_ok_and(|unused| unused > KEPT_UNUSED) {
            let _ = private::remove(&other);
        }
    }
}
