//! Where conda and pip put the drivers of a program's own environment, or of the active one.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use opencl_target_core::device::Precedence;
use rustix::process::geteuid;

use super::process::find_program;
use crate::variables::{paths_in, variable};

/// The folders that hold `bin`, `etc` and `lib`.
pub struct Environments(Vec<Prefix>);

struct Prefix {
    path: PathBuf,
    /// For one that is only guessed from where the program is: the program's owner.
    owner: Option<u32>,
}

impl Environments {
    pub fn of(program: Option<&OsStr>) -> Self {
        let mut prefixes = program.and_then(find_program).map(prefixes_of).unwrap_or_default();
        let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
        prefixes.extend(active.map(|path| Prefix::named(path.into())));
        Self(prefixes)
    }

    /// The folders of `.icd` files that conda's packages and Intel's wheels fill.
    pub fn vendors_dirs(&self) -> impl Iterator<Item = (PathBuf, Precedence)> {
        self.0.iter().filter_map(|prefix| {
            // A virtual environment has no loader of its own that would read this folder.
            let precedence = if prefix.is_virtual() { Precedence::Last } else { Precedence::First };
            Some((prefix.folder("etc")?.join("OpenCL/vendors"), precedence))
        })
    }

    /// The folders in which the loader of pyopencl's wheel finds `pyopencl[pocl]`.
    pub fn pyopencl_dirs(&self) -> impl Iterator<Item = PathBuf> {
        let libs = self.0.iter().filter_map(|prefix| fs::read_dir(prefix.folder("lib")?).ok());
        let is_python =
            |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"python3");
        let pythons = libs.flatten().flatten().filter(is_python).map(|entry| entry.path());
        let sites =
            pythons.flat_map(|it| ["site-packages", "dist-packages"].map(|site| it.join(site)));
        paths_in("PYTHONPATH").into_iter().chain(sites).map(|site| site.join("pyopencl/.libs"))
    }
}

fn prefixes_of(program: PathBuf) -> Vec<Prefix> {
    let Ok(facts) = fs::metadata(&program) else { return Vec::new() };
    // A link such as a virtual environment's python may belong to the prefix that it points into.
    let paths = [Some(program.clone()), fs::canonicalize(&program).ok()].into_iter().flatten();
    let guess =
        |path: PathBuf| Some(Prefix { path: path.parent()?.join(".."), owner: Some(facts.uid()) });
    let mut prefixes: Vec<_> = paths.filter_map(guess).collect();

    let is_python =
        program.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"python"));
    if is_python && !prefixes.iter().any(Prefix::is_virtual) {
        // Outside a virtual environment, pip installs for the user or for the whole system.
        prefixes
            .extend(variable("HOME").map(|home| Prefix::named(Path::new(&home).join(".local"))));
        prefixes.push(Prefix::named("/usr/local".into()));
    }
    prefixes
}

impl Prefix {
    fn named(path: PathBuf) -> Self {
        Self { path, owner: None }
    }

    fn is_virtual(&self) -> bool {
        self.path.join("pyvenv.cfg").exists()
    }

    /// Anyone can make /tmp/etc, and so could put a driver beside a program in /tmp/build.
    fn folder(&self, name: &str) -> Option<PathBuf> {
        let folder = self.path.join(name);
        let uid = fs::symlink_metadata(&folder).ok()?.uid();
        self.owner
            .is_none_or(|owner| [0, geteuid().as_raw(), owner].contains(&uid))
            .then_some(folder)
    }
}
