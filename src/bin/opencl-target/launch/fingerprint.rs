//! Hashes of everything that can change what the drivers answer.

use std::ffi::OsString;
use std::fs;
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use opencl_target::pin;
use opencl_target::query::{RANK_VARIABLES, TARGET_VARIABLE, VISIBLE_VARIABLE};
use xxhash_rust::xxh3::Xxh3;

use super::shell::SAVED_PREFIX;
use crate::environment::{Environment, Setting};
use crate::os;
use crate::survey::{TIMEOUT_VARIABLE, drivers};

/// Variables that vary between launches and that no driver or loader reads. Every other counts.
const BOOKKEEPING: [&str; 20] = [
    "_",
    "COLORTERM",
    "COLUMNS",
    "HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET",
    "LINES",
    "MAKEFLAGS",
    "MAKELEVEL",
    "MFLAGS",
    "NO_COLOR",
    "OLDPWD",
    "PYTEST_CURRENT_TEST",
    "SHLVL",
    "SSH_CLIENT",
    "SSH_CONNECTION",
    "SSH_TTY",
    "TERM",
    "TMUX_PANE",
    "WINDOWID",
    TARGET_VARIABLE,
    TIMEOUT_VARIABLE,
];
/// With these an MPI launcher tells one process from another.
const LAUNCHER_PREFIXES: [&str; 3] = ["OMPI_", "PMI_", "PMIX_"];

/// Parts of `/dev` that are large or busy, and hold no accelerator.
const OTHER_DEVICES: [&str; 12] = [
    "block",
    "char",
    "cpu",
    "disk",
    "hugepages",
    "input",
    "mqueue",
    "pts",
    "shm",
    "snd",
    "tty",
    "vcs",
];

/// `None` if the boot cannot be told from another, in which case nothing may be remembered.
pub fn of_circumstances(environment: &Environment) -> Option<u128> {
    let hash = &mut Xxh3::new();
    fs::read("/proc/sys/kernel/random/boot_id").ok()?.hash(hash);
    process(hash);
    variables(environment, hash);
    device_nodes(Path::new("/dev"), 1, hash);
    for driver in drivers::installed(environment) {
        (driver.origin, driver.library).hash(hash);
    }
    // These decide which file a library's name leads to. The files are checked by the entry.
    for folder in environment.paths("LD_LIBRARY_PATH") {
        file(&Path::new(".").join(folder), hash);
    }
    for path in ["/etc/ld.so.cache", "/etc/ld.so.preload", "/proc/self/exe"] {
        file(Path::new(path), hash);
    }
    Some(hash.digest128())
}

pub fn of_files(paths: &[OsString]) -> u128 {
    let mut hash = Xxh3::new();
    paths.iter().for_each(|path| file(path.as_ref(), &mut hash));
    hash.digest128()
}

pub fn of_plan(settings: &[Setting], layer: &Path) -> u128 {
    let mut hash = Xxh3::new();
    settings.hash(&mut hash);
    file(layer, &mut hash);
    hash.digest128()
}

/// Who we are and what we may use. A batch system hands out devices by cgroup, and a CPU
/// device's size follows the limits.
fn process(hash: &mut Xxh3) {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let fields = ["Uid:", "Gid:", "Groups:", "CapEff:", "Cpus_allowed:", "Mems_allowed:"];
    for line in status.lines().filter(|line| fields.iter().any(|field| line.starts_with(field))) {
        line.hash(hash);
    }
    for path in ["/proc/self/cgroup", "/proc/self/limits", "/proc/sys/kernel/hostname"] {
        fs::read(path).ok().hash(hash);
    }
    // Some drivers read settings from the current folder.
    for link in ["/proc/self/ns/mnt", "/proc/self/cwd"] {
        fs::read_link(link).ok().hash(hash);
    }
}

fn variables(environment: &Environment, hash: &mut Xxh3) {
    // A target in the layer's hands may depend on the rank.
    let rank_matters = environment
        .get(VISIBLE_VARIABLE)
        .is_some_and(|visible| pin::parse(visible.as_bytes()).is_none());
    for (name, value) in environment.variables() {
        let text = name.to_str().unwrap_or_default();
        let is_from_launcher = RANK_VARIABLES.contains(&text)
            || LAUNCHER_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
        let is_irrelevant = BOOKKEEPING.contains(&text)
            || text.starts_with(SAVED_PREFIX)
            || is_from_launcher && !rank_matters;
        if !is_irrelevant {
            (name, value).hash(hash);
        }
    }
}

fn device_nodes(folder: &Path, depth: u32, hash: &mut Xxh3) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if OTHER_DEVICES.iter().any(|other| name.as_bytes().starts_with(other.as_bytes())) {
            continue;
        }
        let Ok(kind) = entry.file_type() else { continue };
        if kind.is_dir() && depth > 0 {
            device_nodes(&entry.path(), depth - 1, hash);
        } else if !kind.is_dir() && !kind.is_symlink() && !kind.is_block_device() {
            let node = entry.metadata().ok().map(|node| (node.ino(), node.rdev(), node.mode()));
            (name, node, os::may_access(&entry.path(), libc::R_OK | libc::W_OK)).hash(hash);
        }
    }
}

/// The change time catches a rewrite that keeps the size and the modification time.
fn file(path: &Path, hash: &mut Xxh3) {
    let stamp =
        |file: fs::Metadata| (file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec());
    fs::metadata(path).ok().map(stamp).hash(hash);
}
