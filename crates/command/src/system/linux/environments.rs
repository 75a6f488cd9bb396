//! Where conda and pip put the drivers of a program's own environment, or of the active one.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use opencl_target_core::device::Precedence;

use super::process::find_program;
use super::trust::as_safe_as;
use crate::variables::{paths_in, variable};

/// The folders that hold `bin`, `etc` and `lib`.
pub struct Environments(Vec<Prefix>);

struct Prefix {
    path: PathBuf,
    /// The program, if the prefix is only guessed from where that lies.
    guessed_from: Option<PathBuf>,
}

/// A folder of `.icd` files that is not the system's.
pub struct OwnDir {
    pub path: PathBuf,
    pub precedence: Precedence,
    guessed_from: Option<PathBuf>,
}

impl OwnDir {
    /// A folder that the user or the loader has named.
    pub fn named(path: PathBuf, precedence: Precedence) -> Self {
        Self { path, precedence, guessed_from: None }
    }

    /// Whether a file that was found through this folder may lead to a driver being loaded.
    pub fn trusts(&self, file: &Path) -> bool {
        self.guessed_from.as_ref().is_none_or(|program| as_safe_as(file, program).is_some())
    }
}

impl Environments {
    pub fn of(program: Option<&OsStr>) -> Self {
        let mut prefixes = program.and_then(find_program).map(prefixes_of).unwrap_or_default();
        for active in ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable) {
            // The user vouches for an environment by activating it, also when the program is in it.
            let real = fs::canonicalize(&active).ok();
            let same = prefixes.iter_mut().filter(|it| fs::canonicalize(&it.path).ok() == real);
            same.for_each(|prefix| prefix.guessed_from = None);
            prefixes.push(Prefix::named(active.into()));
        }
        Self(prefixes)
    }

    /// The folders of `.icd` files that conda's packages and Intel's wheels fill.
    pub fn vendors_dirs(&self) -> impl Iterator<Item = OwnDir> {
        self.0.iter().map(|prefix| {
            // A virtual environment has no loader of its own that would read this folder.
            let precedence = if prefix.is_virtual() { Precedence::Last } else { Precedence::First };
            prefix.own_dir(prefix.path.join("etc/OpenCL/vendors"), precedence)
        })
    }

    /// The folders in which the loader of pyopencl's wheel finds `pyopencl[pocl]`.
    pub fn pyopencl_dirs(&self) -> impl Iterator<Item = OwnDir> {
        const LIBS: &str = "pyopencl/.libs";
        let on_path = paths_in("PYTHONPATH").into_iter();
        let on_path = on_path.map(|site| OwnDir::named(site.join(LIBS), Precedence::Usual));
        on_path.chain(self.0.iter().flat_map(|prefix| {
            prefix.sites().map(|site| prefix.own_dir(site.join(LIBS), Precedence::Usual))
        }))
    }
}

fn prefixes_of(program: PathBuf) -> Vec<Prefix> {
    // A link such as a virtual environment's python may belong to the prefix that it points into.
    let paths = [Some(program.clone()), fs::canonicalize(&program).ok()].into_iter().flatten();
    let guess =
        |path: PathBuf| Some(Prefix { path: path.parent()?.join(".."), guessed_from: Some(path) });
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
        Self { path, guessed_from: None }
    }

    fn is_virtual(&self) -> bool {
        self.path.join("pyvenv.cfg").exists()
    }

    fn own_dir(&self, path: PathBuf, precedence: Precedence) -> OwnDir {
        OwnDir { path, precedence, guessed_from: self.guessed_from.clone() }
    }

    /// The folders into which pip may have installed.
    fn sites(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.path.join("lib")).into_iter().flatten().flatten();
        let pythons =
            entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"python3"));
        pythons
            .flat_map(|python| ["site-packages", "dist-packages"].map(|it| python.path().join(it)))
    }
}
