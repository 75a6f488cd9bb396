//! Folders that no other user can write to or swap. Whoever can add an `.icd` file to one runs
//! code in our user's programs.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::environment::Environment;
use crate::os;

const OTHERS_MAY_WRITE: u32 = 0o022;
const STICKY: u32 = 0o1000;
pub const TEMPORARY_PREFIX: &str = "writing-";

/// The usable homes for our files, best first. Each is made only when it is reached.
pub fn roots(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let absolute =
        |name| environment.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let temporary = absolute("TMPDIR").into_iter().chain(["/tmp".into(), "/dev/shm".into()]);
    let own_name = format!("opencl-target-{}", os::user());
    let paths = cache.map(|cache| cache.join("opencl-target")).into_iter();
    paths
        .chain(temporary.map(move |folder| folder.join(&own_name)))
        .filter_map(|path| make_root(&path).ok())
}

/// A root that nobody could have taken first.
pub fn unguessable_root() -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("opencl-target-").permissions(Permissions::from_mode(0o700));
    make_root(&builder.tempdir_in("/tmp")?.keep())
}

fn make_root(path: &Path) -> io::Result<PathBuf> {
    if !path.exists() {
        // Checked first, so that sudo leaves nothing of root's in a user's home.
        let existing = path.ancestors().find(|folder| folder.exists()).unwrap_or(path);
        check_unswappable(&fs::canonicalize(existing)?)?;
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    }
    let real = fs::canonicalize(path)?;
    check_unswappable(&real)?;
    if fs::symlink_metadata(path)?.uid() != os::user() || !real.is_dir() || !is_ours(&real) {
        return Err(io::Error::other("the folder is not this user's alone"));
    }
    Ok(real)
}

/// Fails if another user could replace `real_path`, or what is in it.
fn check_unswappable(real_path: &Path) -> io::Result<()> {
    // In a user namespace, root's files show under another id.
    let trusted = [0, fs::metadata("/proc")?.uid(), os::user()];
    for folder in real_path.ancestors() {
        let facts = fs::symlink_metadata(folder)?;
        let is_shared = facts.mode() & OTHERS_MAY_WRITE != 0 && facts.mode() & STICKY == 0;
        if is_shared || !trusted.contains(&facts.uid()) {
            return Err(io::Error::other("another user could replace the folder"));
        }
    }
    Ok(())
}

/// Whether this is ours alone to change. A link never is.
pub fn is_ours(path: &Path) -> bool {
    fs::symlink_metadata(path)
        .is_ok_and(|facts| facts.uid() == os::user() && facts.mode() & OTHERS_MAY_WRITE == 0)
}

/// The bytes of a plain file of ours; reading a pipe could block for ever.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    (is_ours(path) && path.is_file()).then(|| fs::read(path).ok())?
}

/// Puts a file in place whole, so that launches running at once never see part of one.
pub fn write(path: &Path, bytes: &[u8], mode: u32, modified: SystemTime) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut builder = tempfile::Builder::new();
    let mut file = builder
        .prefix(TEMPORARY_PREFIX)
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().set_modified(modified)?;
    if path.is_dir() {
        remove(path)?;
    }
    file.persist(path)?;
    Ok(())
}

/// Removes whatever is at `path`, if anything.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

/// What `folder` holds under names that start with `prefix`, newest first.
pub fn by_age(folder: &Path, prefix: &str) -> Vec<(SystemTime, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    found.sort_unstable_by(|a, b| b.cmp(a));
    found
}
