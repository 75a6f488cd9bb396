//! Finds the installed drivers by letting the loader ask for them, and refusing each. That covers
//! display adapters, packages and the registry alike, in the loader's own order.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use libloading::Library;
use opencl_target_core::device::{Driver, Precedence, Problem, Severity};
use opencl_target_core::opencl::Loader;
use opencl_target_core::os::{self, Module};
use opencl_target_core::printable::{brief, printable_error};
use serde::{Deserialize, Serialize};

use super::refusals::disobedience;
use super::search::find_program;
use crate::system::Inspection;
use crate::variables::{
    FILENAMES_VARIABLE, LAYERS_VARIABLE, is_proxy, paths_in, set_variable, variable,
};

#[derive(Serialize, Deserialize)]
pub struct LoaderFacts {
    drivers: Vec<OsString>,
    reads_layers: bool,
    pub sorts_platforms: bool,
}

impl LoaderFacts {
    pub fn reads(&self, variable: &str) -> bool {
        variable == FILENAMES_VARIABLE || (variable == LAYERS_VARIABLE && self.reads_layers)
    }
}

/// Runs in a probe, since the library may be a driver.
pub fn inspect_library() -> Inspection {
    let Some(loader) = Loader::get() else { return Inspection::Missing };
    let module = Module::holding(loader.api.address()).expect("the loader is a DLL");
    let file = module.file();
    if let Some(reason) = disobedience(&file) {
        return Inspection::Unsteerable(reason);
    }
    if let Err(error) = os::confine(module) {
        let name = brief(file.as_os_str().as_encoded_bytes());
        return Inspection::Unsteerable(format!(
            "{name} cannot be kept from other drivers, since {error}. Put Khronos's loader in its \
             place"
        ));
    }
    // SAFETY: the loader is confined, so no driver runs here.
    unsafe { set_variable(LAYERS_VARIABLE, None) };
    let _ = loader.api.platforms();
    let contents = std::fs::read(&file).unwrap_or_default();
    let reads_layers = memchr::memmem::find(&contents, LAYERS_VARIABLE.as_bytes()).is_some();
    Inspection::Loader(LoaderFacts {
        drivers: os::refused_drivers(),
        reads_layers,
        sorts_platforms: false,
    })
}

/// With no loader here, a program may still bring one, which would read the variable.
pub fn installed(
    loader: Option<&LoaderFacts>,
    program: Option<&OsStr>,
) -> Vec<Result<Driver, Problem>> {
    let files = match loader {
        Some(loader) => loader.drivers.iter().map(PathBuf::from).collect(),
        None => paths_in(FILENAMES_VARIABLE),
    };
    let drivers = files.into_iter().filter(|file| !is_proxy(file));
    drivers.map(Driver::from_library).chain(from_intels_wheel(program)).map(Ok).collect()
}

/// `pip install intel-opencl-rt` puts Intel's CPU driver in the environment, and tells no loader.
fn from_intels_wheel(program: Option<&OsStr>) -> impl Iterator<Item = Driver> {
    let file = program.and_then(find_program).and_then(|file| std::path::absolute(file).ok());
    let own_dir = file.and_then(|file| file.parent().map(PathBuf::from));
    // A virtual environment keeps its programs in `Scripts`, one folder down.
    let above = own_dir
        .as_deref()
        .filter(|dir| dir.ends_with("Scripts"))
        .and_then(Path::parent)
        .map(PathBuf::from);
    let above = above.filter(|dir| dir.join("pyvenv.cfg").exists());
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
    let prefixes = own_dir.into_iter().chain(above).chain(active.map(PathBuf::from));
    let files = prefixes.map(|prefix| prefix.join(r"Library\bin\intelocl64.dll"));
    let driver = |file| Driver { precedence: Precedence::Last, ..Driver::from_library(file) };
    files.filter(|file| file.is_file()).take(1).map(driver)
}

/// Opens a driver, and gives the file that its name led to.
///
/// # Safety
/// The driver's start-up code runs, and may start threads or crash. So the caller is a probe.
pub unsafe fn open_driver(driver: &Driver) -> Result<(Library, PathBuf), Problem> {
    // SAFETY: the caller's promise.
    let library = unsafe { os::open_driver(&driver.library) }.map_err(|error| {
        let path = Path::new(&driver.library);
        if path.is_absolute() && path.try_exists().is_ok_and(|exists| !exists) {
            Problem::new(Severity::Leftover, "cannot load it, since the file is missing")
        } else {
            Problem::new(Severity::Failure, format!("cannot load it: {}", printable_error(&error)))
        }
    })?;
    // The program may search other folders than we do, so it is told the whole path.
    let handle = libloading::os::windows::Library::from(library).into_raw();
    let file = Module::holding(handle as _).map_or(driver.library.clone().into(), Module::file);
    // SAFETY: the handle is the one that was just given up.
    Ok((unsafe { libloading::os::windows::Library::from_raw(handle) }.into(), file))
}
