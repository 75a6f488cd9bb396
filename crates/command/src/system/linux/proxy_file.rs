//! Finds the proxy driver's file. An installed command has it nearby. Otherwise we write out the
//! copy that we carry, to a folder that no other user can change: whoever can replace that file
//! runs code in our user's programs.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, Mode, access};
use rustix::process::{geteuid, umask};
use xxhash_rust::xxh64::xxh64;

use super::library::is_for_our_architecture;
use super::process::without_signals;
use super::trust::{STICKY, as_safe_as, trusted_users};
use crate::failure::Failure;
use crate::variables::is_proxy;

/// How the proxy driver's file name starts.
pub const PROXY_STEM: &str = "libopencl_target_proxy";

/// Empty in a debug build.
const CARRIED: &[u8] = include_bytes!(env!("CARRIED_PROXY"));

const OTHERS_MAY_WRITE: u32 = 0o022;
const OTHERS_MAY_READ: u32 = 0o004;
const OTHERS_MAY_ENTER: u32 = 0o001;

/// One for each kind of program that can be steered.
pub fn proxy_files() -> Result<Vec<PathBuf>, Failure> {
    Ok(vec![proxy_file()?])
}

fn proxy_file() -> Result<PathBuf, Failure> {
    let installed = installed();
    if let Some(path) = installed.as_ref().filter(|path| survives_a_change_of_user(path)) {
        return Ok(path.clone());
    }
    let mut error = io::Error::other("this debug build carries none; build with make");
    for dir in dirs_for_a_copy().filter(|_| !CARRIED.is_empty()) {
        match without_signals(|| copy_in(&dir)) {
            Ok(path) => return Ok(path),
            Err(cause) => error = io::Error::other(format!("{dir:?}: {cause}")),
        }
    }
    installed.ok_or(Failure::System("find the proxy driver, or put it anywhere", error))
}

fn installed() -> Option<PathBuf> {
    let command = std::env::current_exe().ok()?;
    let dir = command.parent()?;
    let dirs = [dir.parent().unwrap_or(dir).join("libexec/opencl_target"), dir.into()];
    let paths = dirs.into_iter().map(|dir| dir.join(format!("{PROXY_STEM}.so")));
    let mut paths = paths.filter_map(|path| as_safe_as(&path, &command));
    paths.find(|path| {
        is_proxy(path) && can_list(path) && is_for_our_architecture(path) == Some(true)
    })
}

/// Whether `path` can stand in a colon-separated list.
fn can_list(path: &Path) -> bool {
    !path.as_os_str().as_bytes().contains(&b':')
}

/// Root's program may drop its privileges, and has to reach the file after that.
fn survives_a_change_of_user(path: &Path) -> bool {
    let is_open = |part: &Path| {
        fs::metadata(part).map_or(true, |facts| {
            facts.mode() & if facts.is_dir() { OTHERS_MAY_ENTER } else { OTHERS_MAY_READ } != 0
        })
    };
    !geteuid().is_root() || path.ancestors().all(is_open)
}

/// Best first: a home is not swept, and a cluster's nodes share it.
fn dirs_for_a_copy() -> impl Iterator<Item = PathBuf> {
    let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let data = absolute("XDG_DATA_HOME").or_else(|| Some(absolute("HOME")?.join(".local/share")));
    let shared = ["/var/tmp", "/tmp", "/dev/shm"].map(PathBuf::from).into_iter();
    let own_name = format!("opencl-target-proxy-{}", geteuid().as_raw());
    let shared = shared.chain(absolute("TMPDIR")).map(move |dir| dir.join(&own_name));
    data.map(|dir| dir.join("opencl-target")).into_iter().chain(shared)
}

fn copy_in(dir: &Path) -> io::Result<PathBuf> {
    // Checked first, so that sudo leaves nothing of root's in a user's home.
    let existing = dir.ancestors().find(|part| part.exists()).unwrap_or(dir);
    check_safe(&fs::canonicalize(existing)?)?;
    let own_mask = umask(Mode::from_raw_mode(OTHERS_MAY_WRITE));
    let made = fs::create_dir_all(dir);
    umask(own_mask);
    let real = made.and_then(|()| fs::canonicalize(dir))?;
    check_safe(&real)?;
    if fs::symlink_metadata(dir)?.uid() != geteuid().as_raw() || !is_ours_alone(&real) {
        return Err(io::Error::other("it is not this user's alone"));
    }

    // Each release has a name of its own, since running jobs may use an earlier one.
    let path = real.join(format!("{PROXY_STEM}-{:016x}.so", xxh64(CARRIED, 0)));
    if !(is_ours_alone(&path) && path.is_file() && fs::read(&path)? == CARRIED) {
        // It is put in place whole, so that launches running at once never see part of it.
        let mut file = tempfile::NamedTempFile::new_in(&real)?;
        file.write_all(CARRIED)?;
        file.as_file().set_permissions(Permissions::from_mode(0o755))?;
        file.persist(&path)?;
    }
    // The folder may be mounted `noexec`.
    access(&path, Access::EXEC_OK)?;
    Ok(path)
}

fn check_safe(real_dir: &Path) -> io::Result<()> {
    let trusted = trusted_users();
    for part in real_dir.ancestors() {
        let facts = fs::symlink_metadata(part)?;
        let is_shared = facts.mode() & OTHERS_MAY_WRITE != 0 && facts.mode() & STICKY == 0;
        if is_shared || !trusted.contains(&facts.uid()) {
            return Err(io::Error::other("another user could replace it"));
        }
    }
    if !can_list(real_dir) || !survives_a_change_of_user(real_dir) {
        return Err(io::Error::other("its path holds a colon, or is closed to other users"));
    }
    Ok(())
}

/// Whether we own it, and nobody else may write to it. A symbolic link fails this test.
fn is_ours_alone(path: &Path) -> bool {
    fs::symlink_metadata(path)
        .is_ok_and(|it| it.uid() == geteuid().as_raw() && it.mode() & OTHERS_MAY_WRITE == 0)
}
