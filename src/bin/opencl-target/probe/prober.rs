//! Decides which drivers to ask, and puts their answers together.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use opencl_target::device::{Device, Driver, KnownDriver, Problem, Severity};
use opencl_target::filter::chosen::Chosen;
use opencl_target::query::{Extent, Inventory, Selection, Target};

use super::ask::{
    DriverAnswer, ListedPlatform, LoaderAnswer, OpenClLibrary, OpenedDriver, Origin, Question,
};
use super::known::may_affect;
use super::limit::{is_limited_by_layer, limit, outer_choice};
use super::order::in_order;
use super::pool::{Probe, finish};
use super::probed::Probed;
use super::timeout::timeout;
use crate::failure::Failure;
use crate::system::{Child, installed};

pub struct Prober {
    drivers: Vec<Entry>,
    /// Those that belong to no driver that can be asked.
    problems: Vec<Problem>,
    library: OpenClLibrary,
    /// Empty unless the loader has answered.
    loader_order: Vec<ListedPlatform>,
    outer: Option<Chosen>,
    timeout: Duration,
    /// Only `run` has a program, for which a probe may stay to keep its driver warm.
    is_for_a_program: bool,
}

struct Entry {
    driver: Driver,
    /// Its probe, if that was started before it was asked for.
    started: Option<Probe>,
    /// `None` until it has been asked.
    answer: Option<DriverAnswer>,
    /// Its probe, if that still has the driver open.
    warm: Option<Child>,
}

impl Entry {
    fn is_one_of(&self, libraries: &[&OsString]) -> bool {
        matches!(&self.answer, Some(Ok(opened)) if libraries.contains(&&opened.library))
    }
}

/// Asks every driver, and the loader for their order.
pub fn everything() -> Result<Probed, Failure> {
    let mut probed = Prober::new(None)?.everything()?;
    probed.note_claims();
    Ok(probed)
}

impl Prober {
    pub fn new(program: Option<&OsStr>) -> Result<Self, Failure> {
        let (timeout, outer) = (timeout()?, outer_choice()?);
        let inspection = Probe::start(&Question::Library, false);
        let mut early = if outer.is_none() { start_early(program) } else { Vec::new() };
        let library = inspect_library(inspection, timeout)?;
        let named = |library| Ok(Driver::from_library(library));
        let found = match (&library, &outer) {
            (OpenClLibrary::Unsteerable { .. }, _) => Vec::new(),
            (_, Some(chosen)) => chosen.libraries().into_iter().map(named).collect(),
            (_, None) => installed(library.loader(), program),
        };
        let mut drivers = Vec::new();
        let is_missing = matches!(library, OpenClLibrary::Missing);
        let mut problems = Vec::from_iter(is_missing.then(Problem::no_loader));
        for driver in found {
            match driver {
                Ok(driver) => {
                    let started =
                        early.extract_if(.., |(library, _)| *library == driver.library).next();
                    let started = started.map(|(_, probe)| probe);
                    drivers.push(Entry { driver, started, answer: None, warm: None });
                }
                Err(problem) => problems.push(problem),
            }
        }
        let (loader_order, is_for_a_program) = (Vec::new(), program.is_some());
        Ok(Self { drivers, problems, library, loader_order, outer, timeout, is_for_a_program })
    }

    pub fn check_can_steer(&self) -> Result<(), Failure> {
        match &self.library {
            OpenClLibrary::Unsteerable { reason, .. } => {
                Err(Failure::Trouble(format!("cannot enforce the choice: {reason}")))
            }
            _ => Ok(()),
        }
    }

    pub fn select(
        &mut self,
        target: &Target,
        extent: Extent,
    ) -> Result<(Probed, Selection<usize>), Failure> {
        let (probed, selection) = self.select_sparingly(target, extent)?;
        let devices = probed.inventory().devices().iter();
        let mut out_of_use =
            devices.filter(|device| !device.available && !device.is_busy).peekable();
        if !target.claims() || out_of_use.peek().is_none() {
            return Ok((probed, selection));
        }
        // A job may have held such a device when its driver answered, and have ended since.
        self.ask_again(out_of_use)?;
        self.select_sparingly(target, extent)
    }

    /// Selects as it would from everything, but starts no driver that cannot affect the result.
    fn select_sparingly(
        &mut self,
        target: &Target,
        extent: Extent,
    ) -> Result<(Probed, Selection<usize>), Failure> {
        if !target.uses_positions() && self.outer.is_none() && !is_limited_by_layer() {
            let mut probed = self.probed()?;
            for alternative in 0..target.alternatives() {
                probed = self.ask_for_alternative(target, alternative, probed)?;
                probed.note_claims();
                if let Some(selection) = settled(target, alternative, &probed.whole, extent) {
                    return Ok((probed, selection));
                }
            }
        }
        // With no match, the explanation needs every device and its true position.
        let mut probed = self.everything()?;
        probed.note_claims();
        let selection = target.select(probed.inventory(), extent)?;
        Ok((probed, selection))
    }

    /// Adds to `probed` every driver that could affect one alternative.
    fn ask_for_alternative(
        &mut self,
        target: &Target,
        alternative: usize,
        mut probed: Probed,
    ) -> Result<Probed, Failure> {
        // An answer may show that a further driver is needed.
        loop {
            let needed =
                self.unasked(|known| may_affect(known, target, alternative, &probed.whole));
            if needed.is_empty() {
                return Ok(probed);
            }
            self.ask(&needed)?;
            probed = self.probed()?;
        }
    }

    /// Asks the drivers of these devices again.
    pub fn ask_again<'a>(
        &mut self,
        devices: impl Iterator<Item = &'a Device>,
    ) -> Result<Probed, Failure> {
        let libraries = devices.filter_map(|device| device.platform.driver.as_ref());
        let libraries: Vec<_> = libraries.map(|driver| &driver.library).collect();
        let mut indexes = Vec::new();
        for (index, entry) in self.drivers.iter_mut().enumerate() {
            if entry.is_one_of(&libraries) {
                entry.warm = None;
                indexes.push(index);
            }
        }
        self.ask(&indexes)?;
        self.probed()
    }

    /// Gives the probe that has a chosen driver open and is worth keeping, and ends all others.
    #[cfg(target_os = "linux")]
    pub fn take_warm(&mut self, chosen: &Chosen) -> Option<Child> {
        let libraries = chosen.libraries();
        let mut entries = self.drivers.iter_mut().filter(|entry| entry.is_one_of(&libraries));
        let warm = entries.find_map(|entry| entry.warm.take());
        self.end_probes();
        warm
    }

    pub fn end_probes(&mut self) {
        self.drivers.iter_mut().for_each(|entry| entry.warm = None);
    }

    /// The drivers not yet asked, less the known ones that are not `needed`.
    fn unasked(&self, needed: impl Fn(&KnownDriver) -> bool) -> Vec<usize> {
        let is_needed = |entry: &Entry| {
            entry.answer.is_none() && KnownDriver::of(&entry.driver).is_none_or(&needed)
        };
        (0..self.drivers.len()).filter(|&index| is_needed(&self.drivers[index])).collect()
    }

    /// Gives whether every one of these drivers left its probe alive.
    fn ask(&mut self, indexes: &[usize]) -> Result<bool, Failure> {
        let probes = indexes.iter().map(|&index| {
            let Entry { driver, started, .. } = &mut self.drivers[index];
            started
                .take()
                .map_or_else(|| start(driver, self.is_for_a_program && is_kept_warm(driver)), Ok)
        });
        let outcomes = finish::<DriverAnswer>(probes, self.timeout)?;
        let all_lived = outcomes.iter().all(|(outcome, _)| outcome.is_ok());
        for (&index, (outcome, warm)) in indexes.iter().zip(outcomes) {
            let entry = &mut self.drivers[index];
            let broken = |what| Err(Problem::new(Severity::Failure, format!("the driver {what}")));
            let answer = outcome.unwrap_or_else(broken);
            entry.answer = Some(answer.map_err(|problem| problem.of_driver(&entry.driver)));
            entry.warm = warm;
        }
        Ok(all_lived)
    }

    fn everything(&mut self) -> Result<Probed, Failure> {
        let drivers: Vec<_> = self.drivers.iter().map(|entry| entry.driver.clone()).collect();
        let is_broken = |entry: &Entry| matches!(&entry.answer, Some(Err(it)) if it.is_failure());
        let order_matters =
            drivers.len() > 1 && self.library.loader().is_some() && self.outer.is_none();
        let loader = (order_matters && !self.drivers.iter().any(is_broken))
            .then(|| Probe::start(&Question::LoaderOrder(drivers), false));
        // A driver that crashed or hung does so in the loader too.
        if let Some(loader) = loader
            && self.ask(&self.unasked(|_| true))?
        {
            // The loader starts the drivers one after another.
            let timeout = self.timeout.saturating_mul(self.drivers.len() as u32);
            let (outcome, _) = finish::<LoaderAnswer>([loader], timeout)?.remove(0);
            match outcome.and_then(|order| order) {
                Ok(order) => self.loader_order = order,
                Err(what) => {
                    let message = format!("the drivers work apart, but together the loader {what}");
                    self.problems.push(Problem::new(Severity::Note, message));
                }
            }
        }
        self.ask(&self.unasked(|_| true))?;
        self.ask(&self.locked_out())?;
        self.probed()
    }

    /// The drivers that showed the loader more than their own probe. Some lock their device, so
    /// the two probes got in each other's way.
    fn locked_out(&self) -> Vec<usize> {
        let saw_less = |platform: &ListedPlatform| {
            let Origin { driver, platform: index } = platform.origin?;
            let offer = self.drivers[driver].answer.as_ref()?.as_ref().ok();
            let devices =
                offer.and_then(|it| it.listings.get(index)).into_iter().flat_map(|it| &it.devices);
            (devices.filter(|it| it.available).count() < platform.available_devices)
                .then_some(driver)
        };
        let mut drivers: Vec<_> = self.loader_order.iter().filter_map(saw_less).collect();
        drivers.sort_unstable();
        drivers.dedup();
        drivers
    }

    fn probed(&self) -> Result<Probed, Failure> {
        let (mut listings, mut problems, mut files) = (Vec::new(), Vec::new(), Vec::new());
        for (number, Entry { driver, answer, .. }) in self.drivers.iter().enumerate() {
            match answer {
                None => {}
                Some(Err(problem)) => problems.push(problem.clone()),
                Some(Ok(OpenedDriver { library, listings: offered })) => {
                    // One driver may be named twice, and by two names.
                    let file = std::fs::canonicalize(library).unwrap_or(library.into());
                    if !files.contains(&file) {
                        files.push(file);
                        let driver = Driver { library: library.clone(), ..driver.clone() };
                        for (index, mut listing) in offered.iter().cloned().enumerate() {
                            listing.platform.driver = Some(driver.clone());
                            listings.push((Origin { driver: number, platform: index }, listing));
                        }
                    }
                }
            }
        }
        problems.extend_from_slice(&self.problems);
        let mut listings = in_order(listings, self.library.loader(), &self.loader_order);
        match &self.library {
            OpenClLibrary::Unsteerable { listings: Ok(own), .. } => listings.clone_from(own),
            OpenClLibrary::Unsteerable { listings: Err(problem), .. } => {
                problems.push(problem.clone())
            }
            _ => {}
        }
        let whole = Inventory::new(listings, problems);
        let outer = self.outer.as_ref();
        Ok(Probed {
            limit: limit(&whole, outer)?,
            whole,
            jobs: outer.map(|outer| outer.jobs.clone()).unwrap_or_default(),
            presented_type: outer.and_then(|outer| outer.presented_type),
        })
    }
}

/// The selection, if the drivers that could affect the alternatives up to this one decide it.
fn settled(
    target: &Target,
    alternative: usize,
    inventory: &Inventory,
    extent: Extent,
) -> Option<Selection<usize>> {
    let selection = target.select(inventory, extent).ok()?;
    let has_won = selection.alternative <= alternative && !selection.devices.is_empty();
    (has_won && !needs_loader_order(target, inventory)).then_some(selection)
}

/// A plain target takes its matches in the loader's order, which matters only between platforms.
fn needs_loader_order(target: &Target, inventory: &Inventory) -> bool {
    let platform = |&index: &usize| inventory.devices()[index].platform.number;
    let matches = target.plain_text().and_then(|_| target.select(inventory, Extent::All).ok());
    matches
        .is_some_and(|it| it.devices.windows(2).any(|two| platform(&two[0]) != platform(&two[1])))
}

fn is_kept_warm(driver: &Driver) -> bool {
    KnownDriver::of(driver).is_some_and(|known| known.is_kept_warm)
}

fn start(driver: &Driver, stays: bool) -> Result<Probe, Failure> {
    Probe::start(&Question::Driver(driver.clone()), stays)
}

/// Starts the first few drivers that any target needs, so that they need not wait while the OpenCL
/// library is inspected. Gives each one's library with its probe.
fn start_early(program: Option<&OsStr>) -> Vec<(OsString, Probe)> {
    const MOST: usize = 4;
    let mut drivers: Vec<_> = installed(None, program).into_iter().flatten().collect();
    drivers.retain(|driver| KnownDriver::of(driver).is_none());
    let started = drivers.into_iter().take(MOST).map(|it| Some((start(&it, false).ok()?, it)));
    started.flatten().map(|(probe, driver)| (driver.library, probe)).collect()
}

fn inspect_library(
    probe: Result<Probe, Failure>,
    timeout: Duration,
) -> Result<OpenClLibrary, Failure> {
    let (outcome, _) = finish([probe], timeout)?.remove(0);
    Ok(outcome.unwrap_or_else(|what| {
        let reason = format!("the OpenCL library {what}");
        OpenClLibrary::Unsteerable {
            listings: Err(Problem::new(Severity::Failure, &reason)),
            reason,
        }
    }))
}
