//! Finds the machine's devices without trusting any driver to behave.

pub mod drivers;
mod inside;
mod isolate;
#[cfg(target_os = "linux")]
mod owners;
mod probe;
mod report;

use std::fmt;
use std::time::Duration;

use opencl_target::printable::{brief, printable};
use opencl_target::query::{Choice, Inventory, Target, VISIBLE_VARIABLE, explain_no_match};
use opencl_target::select::Extent;

pub use inside::report_to_parent;
pub use report::{Problem, Report, Source};

use crate::environment::Environment;
use crate::failure::Failure;
use probe::Probe;

pub const TIMEOUT_VARIABLE: &str = "OPENCL_TARGET_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the loader may take before the drivers are tried one by one beside it.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Purpose {
    Show,
    /// Also finds each device's [`Source`].
    Launch,
}

impl Purpose {
    fn word(self) -> &'static str {
        match self {
            Self::Show => "show",
            Self::Launch => "launch",
        }
    }
}

pub struct Surveyor<'a> {
    environment: &'a Environment,
    purpose: Purpose,
    timeout: Duration,
}

/// A report, ready to choose from.
pub struct Survey {
    pub inventory: Inventory,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub sources: Vec<Option<Source>>,
    pub problems: Vec<Problem>,
}

impl<'a> Surveyor<'a> {
    pub fn new(environment: &'a Environment, purpose: Purpose) -> Result<Self, Failure> {
        let timeout = match environment.get(TIMEOUT_VARIABLE) {
            None => DEFAULT_TIMEOUT,
            Some(value) => value
                .to_str()
                .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok())
                .filter(|timeout| !timeout.is_zero())
                .ok_or_else(|| {
                    let value = brief(value.as_encoded_bytes());
                    Failure::Usage(format!(
                        "{TIMEOUT_VARIABLE} must be a number of seconds above 0, not \"{value}\""
                    ))
                })?,
        };
        Ok(Self { environment, purpose, timeout })
    }

    pub fn report(&self) -> Result<Report, Failure> {
        let mut whole = Probe::start(self.environment, self.purpose)?;
        let drivers = drivers::installed(self.environment);
        let mut report = if let Some(Ok(_)) = whole.wait(PATIENCE.min(self.timeout / 4)) {
            self.conclude(whole).map_err(Failure::Trouble)?
        } else {
            self.isolate(whole, &drivers)?
        };

        for problem in report.problems.iter_mut().filter(|problem| problem.origin.is_none()) {
            let mut naming = drivers.iter().filter(|driver| {
                problem.library.is_some()
                    && driver.library.as_ref().ok() == problem.library.as_ref()
            });
            problem.origin = naming.next_back().map(|driver| driver.origin.clone());
        }
        report.problems.extend(drivers.into_iter().filter_map(|driver| {
            let failure = Problem::failure(None, driver.library.err()?);
            Some(Problem { origin: Some(driver.origin), ..failure })
        }));
        Ok(report)
    }

    /// What a program would see in `environment`, or what would happen to it.
    #[cfg(target_os = "linux")]
    pub fn rehearse(&self, environment: &Environment) -> Result<Result<Report, String>, Failure> {
        Ok(self.conclude(Probe::start(environment, self.purpose)?))
    }

    fn conclude(&self, mut probe: Probe) -> Result<Report, String> {
        let mut report = probe.finish(self.timeout, self.timeout)?;
        // Our layer says on stderr why it hides everything.
        if report.devices.is_empty() {
            let output = probe.output();
            let from_layer = output.lines().find(|line| line.contains(VISIBLE_VARIABLE));
            report.problems.extend(from_layer.map(|line| Problem::note(None, printable(line))));
        }
        Ok(report)
    }
}

impl From<Report> for Survey {
    fn from(report: Report) -> Self {
        Self {
            inventory: Inventory::new(report.devices),
            sources: report.sources,
            problems: report.problems,
        }
    }
}

impl Survey {
    /// The failure that finding nothing is: driver trouble if a driver might have had a match.
    pub fn nothing_found(&self, message: String) -> Failure {
        if self.problems.iter().any(|problem| problem.is_failure) {
            Failure::Trouble(message)
        } else {
            Failure::NoMatch(message)
        }
    }

    pub fn no_match(&self, text: &[u8], target: &Target) -> Failure {
        self.nothing_found(explain_no_match(text, target, &self.inventory))
    }

    /// Applies `target`, noting the failures that the library would meet on the way.
    pub fn choose(&mut self, target: &Target, extent: Extent) -> Choice {
        let mut choice = target.choose(&self.inventory);
        choice.devices.truncate(extent.limit());
        if matches!(target, Target::Plain(plain) if plain.needs_version()) {
            let stop = choice.devices.first().filter(|_| extent == Extent::First);
            for device in self.inventory.devices().iter().take(stop.map_or(usize::MAX, |&at| at)) {
                if let Err(code) = device.version_bytes {
                    let what = format!("{}: {}", device.mention(), code.during("clGetDeviceInfo"));
                    self.problems.push(Problem::failure(None, what));
                }
            }
        }
        choice
    }

    pub fn warn_of_failures(&self) {
        for problem in self.problems.iter().filter(|problem| problem.is_failure) {
            crate::show::tell(format_args!("warning: {problem}"));
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown = |name: &std::ffi::OsString| printable(&name.to_string_lossy());
        match (&self.origin, &self.library) {
            (Some(file), _) if drivers::is_icd(file.as_ref()) => write!(out, "{}: ", shown(file))?,
            (Some(variable), Some(library)) => {
                write!(out, "{} in {}: ", shown(library), shown(variable))?
            }
            (_, Some(library)) => write!(out, "{}: ", shown(library))?,
            (_, None) => {}
        }
        out.write_str(&self.what)
    }
}
