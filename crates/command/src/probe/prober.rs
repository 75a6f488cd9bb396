//! Puts together what the OpenCL library, the drivers and the loader say.

use std::ffi::OsStr;

use opencl_target_core::device::{Device, Driver, Inventory, Problem, Severity};

use super::ask::{ListedPlatform, LoaderAnswer, OpenClLibrary, Question};
use super::drivers::{Drivers, EarlyProbes};
use super::limit::limit;
use super::order::in_order;
use super::pool::Probe;
use super::probed::Probed;
use super::steered::Steered;
use super::timeout::timeout;
use crate::failure::Failure;
use crate::system::{LoaderFacts, installed};

pub struct Prober {
    pub drivers: Drivers,
    /// Those that belong to no driver that can be asked.
    problems: Vec<Problem>,
    library: OpenClLibrary,
    /// Empty unless the loader has answered.
    loader_order: Vec<ListedPlatform>,
    pub steered: Steered,
}

impl Prober {
    /// For a launch, which can only narrow an earlier choice. `program` is `None` except for `run`.
    pub fn new(program: Option<&OsStr>) -> Result<Self, Failure> {
        Self::start(program, |_, _| Vec::new())
    }

    /// For `list` and `which`, which show what programs really see, even if a choice has lapsed.
    pub fn as_programs_see() -> Result<Self, Failure> {
        Self::start(None, Steered::drop_what_has_lapsed)
    }

    fn start(
        program: Option<&OsStr>,
        review: fn(&mut Steered, Option<&LoaderFacts>) -> Vec<Problem>,
    ) -> Result<Self, Failure> {
        let (timeout, mut steered) = (timeout()?, Steered::read()?);
        let inspection = Probe::start(&Question::Library, false)?;
        let early = if steered.outer.is_none() {
            EarlyProbes::start(program)
        } else {
            EarlyProbes::default()
        };
        let library = inspection.answer(timeout)?.unwrap_or_else(OpenClLibrary::broken);
        let mut problems = review(&mut steered, library.loader());
        problems.extend(library.problem());

        let named = |library| Ok(Driver::from_library(library));
        let found = match (&library, &steered.outer) {
            (OpenClLibrary::Unsteerable { .. }, _) => Vec::new(),
            (_, Some(chosen)) => chosen.libraries().into_iter().map(named).collect(),
            (_, None) => installed(library.loader(), program),
        };
        let mut drivers = Vec::new();
        for driver in found {
            match driver {
                Ok(driver) => drivers.push(driver),
                Err(problem) => problems.push(problem),
            }
        }
        let drivers = Drivers::new(drivers, early, timeout, program.is_some());
        Ok(Self { drivers, problems, library, loader_order: Vec::new(), steered })
    }

    /// What is known of the loader, if programs have one that can be steered.
    pub fn loader(&self) -> Option<&LoaderFacts> {
        self.library.loader()
    }

    pub fn check_can_steer(&self) -> Result<(), Failure> {
        match &self.library {
            OpenClLibrary::Unsteerable { reason, .. } => {
                Err(Failure::Unenforceable(reason.clone()))
            }
            _ => Ok(()),
        }
    }

    /// Asks every driver, and the loader for their order.
    pub fn everything(&mut self) -> Result<Probed, Failure> {
        let all = self.drivers.all();
        let patience = self.drivers.timeout.saturating_mul(all.len() as u32);
        let order_matters =
            all.len() > 1 && self.loader().is_some() && self.steered.outer.is_none();
        // A driver that crashed or hung does so in the loader too.
        let loader = (order_matters && !self.drivers.has_a_broken_one())
            .then(|| Probe::start(&Question::LoaderOrder(all), false));
        let all_lived = self.drivers.ask(&self.drivers.unasked(|_| true))?;
        if let Some(loader) = loader.filter(|_| all_lived) {
            // The loader starts the drivers one after another, so it gets the time of them all.
            match loader?.answer::<LoaderAnswer>(patience)?.and_then(|order| order) {
                Ok(order) => self.loader_order = order,
                Err(what) => {
                    let message = format!("the drivers work apart, but together the loader {what}");
                    self.problems.push(Problem::new(Severity::Note, message));
                }
            }
        }
        self.drivers.ask(&self.drivers.locked_out(&self.loader_order))?;
        self.probed()
    }

    /// Asks the drivers of these devices again.
    pub fn ask_again<'a>(
        &mut self,
        devices: impl Iterator<Item = &'a Device>,
    ) -> Result<(), Failure> {
        let drivers = devices.filter_map(|device| device.platform.driver.as_ref());
        let libraries: Vec<_> = drivers.map(|driver| &driver.library).collect();
        self.drivers.ask(&self.drivers.opened_from(&libraries)).map(drop)
    }

    /// What has been answered so far.
    pub fn probed(&self) -> Result<Probed, Failure> {
        let listings = match &self.library {
            OpenClLibrary::Unsteerable { listings: Ok(own), .. } => own.clone(),
            library => in_order(self.drivers.listings(), library.loader(), &self.loader_order),
        };
        let problems = self.drivers.problems().chain(&self.problems).cloned().collect();
        let (whole, outer) = (Inventory::new(listings, problems), self.steered.outer.as_ref());
        let mut probed = Probed {
            limit: limit(&whole, &self.steered)?,
            whole,
            jobs: outer.map(|outer| outer.jobs.clone()).unwrap_or_default(),
            presented_type: outer.and_then(|outer| outer.presented_type),
        };
        probed.note_claims();
        Ok(probed)
    }
}
