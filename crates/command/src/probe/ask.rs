//! What a probe does: it answers one question, about a driver or about the loader.

use libloading::Library;
use opencl_target_core::device::{Driver, KnownDriver, Listing, Problem, Severity};
use opencl_target_core::machine::Machine;
use opencl_target_core::opencl::{DriverLibrary, DriverPlatform, Loader, NoPlatforms, Properties};
use opencl_target_core::os::{already_loaded, flush_c_stdout};
use opencl_target_core::query::VISIBLE_VARIABLE;
use serde::{Deserialize, Serialize};

use super::answer::Answer;
use crate::system::{Inspection, LoaderFacts, Task, inspect_library, open_driver};
use crate::variables::set_variable;

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// What do programs' OpenCL calls reach? The answer is an [`OpenClLibrary`].
    Library,
    /// What does this driver offer, perhaps with a further variable set? The answer is an [`Answer`].
    Driver(Driver, Option<Variable>),
    /// In which order does the loader list these drivers? The answer is a [`LoaderAnswer`].
    LoaderOrder(Vec<Driver>),
}

/// The library that programs link as OpenCL.
#[derive(Serialize, Deserialize)]
pub enum OpenClLibrary {
    Missing,
    Loader(LoaderFacts),
    /// It cannot be held to our proxy, so its devices can only be listed.
    Unsteerable {
        reason: String,
        listings: Result<Vec<Listing>, Problem>,
    },
}

/// An environment variable's name and value.
pub type Variable = (String, String);

pub type LoaderAnswer = Result<Vec<ListedPlatform>, String>;

/// One entry of the loader's list of platforms.
#[derive(Serialize, Deserialize)]
pub struct ListedPlatform {
    pub origin: Option<Origin>,
    pub available_devices: usize,
}

/// Where a platform comes from.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The index of its driver.
    pub driver: usize,
    /// Its index among that driver's platforms.
    pub platform: usize,
}

impl Task for Question {
    /// Runs in the probe. The report is the length of the answer, then the answer. It is read by
    /// length, since a process that a driver forked may hold the pipe open.
    fn report(&self) -> Vec<u8> {
        let answer = match self {
            Self::Library => postcard::to_stdvec(&OpenClLibrary::inspect()),
            Self::Driver(driver, variable) => {
                postcard::to_stdvec(&ask_driver(driver, variable.as_ref()))
            }
            Self::LoaderOrder(drivers) => postcard::to_stdvec(&ask_loader(drivers)),
        };
        // What a driver has printed must reach the parent before the answer does.
        flush_c_stdout();
        let answer = answer.expect("an answer is plain data");
        [&answer.len().to_ne_bytes()[..], &answer].concat()
    }
}

impl OpenClLibrary {
    fn inspect() -> Self {
        match inspect_library() {
            Inspection::Missing => Self::Missing,
            Inspection::Loader(facts) => Self::Loader(facts),
            Inspection::Unsteerable(reason) => Self::unsteerable(reason),
        }
    }

    /// Asks a library that cannot be steered for its devices, as a program would.
    fn unsteerable(reason: String) -> Self {
        let listings = Machine::new(Loader::get().expect("it was inspected just now").api)
            .map(|mut machine| machine.inventory().listings());
        let listings = listings.map_err(|error| Problem::new(Severity::Failure, error.to_string()));
        Self::Unsteerable { reason, listings }
    }

    /// For a library that did `what` in place of answering, such as crash.
    pub(super) fn broken(what: String) -> Self {
        let reason = format!("the OpenCL library {what}");
        Self::Unsteerable { listings: Err(Problem::new(Severity::Failure, &reason)), reason }
    }

    pub(super) fn problem(&self) -> Option<Problem> {
        match self {
            Self::Missing => Some(Problem::no_loader()),
            Self::Loader(_) => None,
            Self::Unsteerable { listings, .. } => listings.as_ref().err().cloned(),
        }
    }

    pub fn loader(&self) -> Option<&LoaderFacts> {
        match self {
            Self::Loader(facts) => Some(facts),
            _ => None,
        }
    }
}

#[allow(unsafe_code)]
fn ask_driver(driver: &Driver, variable: Option<&Variable>) -> Answer {
    // SAFETY: questions are answered only in probes. This one has opened nothing yet, never forks
    // or changes its environment afterwards, and has a parent that reports its crash.
    let opened = unsafe {
        variable.inspect(|(name, value)| set_variable(name, Some(value.as_ref())));
        open_driver(driver)
    };
    let file = opened.as_ref().ok().map(|(_, file)| file.into());
    Answer { file, offer: opened.and_then(|(library, _)| offer(driver, library)), words: None }
}

fn offer(driver: &Driver, library: Library) -> Result<Vec<Listing>, Problem> {
    let idle_code = KnownDriver::of(driver).and_then(|known| known.idle_code);
    let platforms = match DriverLibrary::new(library).and_then(DriverLibrary::platforms) {
        Err(NoPlatforms::Failed(error)) if Some(error.code) == idle_code => Vec::new(),
        Err(error) => return Err(Problem::new(Severity::Failure, error.to_string())),
        Ok(platforms) => platforms,
    };
    if platforms.is_empty() {
        return Err(Problem::new(Severity::Idle, "the driver offers no platform"));
    }
    let read = |DriverPlatform { api, id, .. }| Listing::read(&api, id, Listing::handles(&api, id));
    Ok(platforms.into_iter().map(read).collect())
}

fn ask_loader(drivers: &[Driver]) -> LoaderAnswer {
    // Our layer's target is applied later, to what the drivers themselves offer.
    #[allow(unsafe_code)]
    // SAFETY: this probe has opened nothing yet.
    unsafe {
        set_variable(VISIBLE_VARIABLE, None)
    };
    let api = &Loader::get().ok_or("could not be opened")?.api;
    let ids = api.platforms().map_err(|code| format!("gave {code} from clGetPlatformIDs"))?;
    let offered: Vec<_> = drivers.iter().map(platforms_if_loaded).collect();
    let listed = ids.into_iter().map(|id| {
        let origin = offered.iter().enumerate().find_map(|(driver, platforms)| {
            let platform = platforms.as_ref()?.iter().position(|platform| platform.id == id)?;
            Some(Origin { driver, platform })
        });
        let mut devices = Listing::handles(api, id).unwrap_or_default();
        devices.retain(|&device| api.device(device).number(cl_sys::CL_DEVICE_AVAILABLE) != Ok(0));
        ListedPlatform { origin, available_devices: devices.len() }
    });
    Ok(listed.collect())
}

fn platforms_if_loaded(driver: &Driver) -> Option<Vec<DriverPlatform>> {
    DriverLibrary::new(already_loaded(&driver.library)?).and_then(DriverLibrary::platforms).ok()
}
