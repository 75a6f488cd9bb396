//! The drivers that may be asked, with what each has answered so far.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use opencl_target_core::device::{Driver, KnownDriver, Listing, Problem};

use super::answer::Answer;
use super::ask::{ListedPlatform, Origin, Question};
use super::pool::{Probe, finish};
use crate::failure::Failure;
use crate::system::{Child, installed};

/// Other code names a driver by its index here.
pub struct Drivers {
    entries: Vec<Entry>,
    /// How long one driver may take to answer.
    pub(super) timeout: Duration,
    /// Only `run` has a program, for which a probe may stay to keep its driver warm.
    is_for_a_program: bool,
    /// Work to do while slow drivers start.
    pub while_waiting: Option<fn()>,
}

struct Entry {
    driver: Driver,
    /// Its probe, if that was started before it was asked for.
    started: Option<Probe>,
    /// `None` until it has been asked.
    answer: Option<Answer>,
    /// Its probe, if that still has the driver open.
    warm: Option<Child>,
}

/// Drivers' probes that are started before the loader has been inspected, so that the two overlap.
/// Each is kept under the name of its driver's library.
#[derive(Default)]
pub struct EarlyProbes(Vec<(OsString, Probe)>);

impl EarlyProbes {
    /// Starts the first few drivers that any target needs.
    pub fn start(program: Option<&OsStr>) -> Self {
        const MOST: usize = 4;
        let drivers = installed(None, program).into_iter().flatten();
        let started = drivers.filter(|it| KnownDriver::of(it).is_none()).take(MOST).map(|driver| {
            Some((
                driver.library.clone(),
                Probe::start(&Question::Driver(driver, None), false).ok()?,
            ))
        });
        Self(started.flatten().collect())
    }

    fn take(&mut self, driver: &Driver) -> Option<Probe> {
        let index = self.0.iter().position(|(library, _)| *library == driver.library)?;
        Some(self.0.remove(index).1)
    }
}

impl Drivers {
    pub fn new(
        drivers: Vec<Driver>,
        mut early: EarlyProbes,
        timeout: Duration,
        is_for_a_program: bool,
    ) -> Self {
        let entry =
            |driver| Entry { started: early.take(&driver), driver, answer: None, warm: None };
        Self {
            entries: drivers.into_iter().map(entry).collect(),
            timeout,
            is_for_a_program,
            while_waiting: None,
        }
    }

    pub fn all(&self) -> Vec<Driver> {
        self.entries.iter().map(|entry| entry.driver.clone()).collect()
    }

    pub fn has_a_broken_one(&self) -> bool {
        self.problems().any(Problem::is_failure)
    }

    fn indexes_where(&self, test: impl Fn(&Entry) -> bool) -> Vec<usize> {
        (0..self.entries.len()).filter(|&index| test(&self.entries[index])).collect()
    }

    /// The drivers not yet asked, less the known ones that are not `needed`.
    pub fn unasked(&self, needed: impl Fn(&KnownDriver) -> bool) -> Vec<usize> {
        self.indexes_where(|entry| {
            entry.answer.is_none() && KnownDriver::of(&entry.driver).is_none_or(&needed)
        })
    }

    /// The drivers whose names led to these files.
    pub fn opened_from(&self, libraries: &[&OsString]) -> Vec<usize> {
        self.indexes_where(|entry| {
            entry.opened().is_some_and(|(file, _)| libraries.contains(&file))
        })
    }

    /// The drivers that showed the loader's probe more devices than they showed their own probe.
    /// Some drivers let only one process have a device, and the two probes ran at the same time, so
    /// these are worth asking again.
    pub fn locked_out(&self, loader_order: &[ListedPlatform]) -> Vec<usize> {
        let saw_less = |listed: &ListedPlatform| {
            let origin = listed.origin?;
            (self.available_devices(origin) < listed.available_devices).then_some(origin.driver)
        };
        let mut indexes: Vec<_> = loader_order.iter().filter_map(saw_less).collect();
        indexes.sort_unstable();
        indexes.dedup();
        indexes
    }

    fn available_devices(&self, Origin { driver, platform }: Origin) -> usize {
        let listing =
            self.entries[driver].opened().and_then(|(_, listings)| listings.get(platform));
        listing.map_or(0, |it| it.devices.iter().filter(|device| device.reported.available).count())
    }

    /// Asks these drivers, whether or not they have answered before. Gives whether every one of
    /// them left its probe alive.
    pub fn ask(&mut self, indexes: &[usize]) -> Result<bool, Failure> {
        let probes = indexes.iter().map(|&index| self.entries[index].probe(self.is_for_a_program));
        let finished = finish(probes, self.timeout, self.while_waiting)?;
        let all_lived = finished.iter().all(|(finished, _)| finished.result.is_ok());
        for (&index, (finished, warm)) in indexes.iter().zip(finished) {
            let entry = &mut self.entries[index];
            (entry.answer, entry.warm) = (Some(Answer::of(&entry.driver, finished)), warm);
        }
        Ok(all_lived)
    }

    /// Asks a driver as a remedy would set it up. The answer joins no inventory.
    #[cfg(target_os = "linux")]
    pub fn try_out(
        &self,
        driver: &Driver,
        variable: Option<super::Variable>,
    ) -> Result<Answer, Failure> {
        let probe = Probe::start(&Question::Driver(driver.clone(), variable), false);
        Ok(Answer::of(driver, finish([probe], self.timeout, None)?.remove(0).0))
    }

    /// The drivers that have been asked, with their answers.
    #[cfg(target_os = "linux")]
    pub fn answers(&self) -> impl Iterator<Item = (&Driver, &Answer)> {
        self.entries.iter().filter_map(|entry| Some((&entry.driver, entry.answer.as_ref()?)))
    }

    /// Each platform that the drivers have offered.
    pub fn listings(&self) -> Vec<(Origin, Listing)> {
        let (mut listings, mut files) = (Vec::new(), Vec::new());
        for (number, entry) in self.entries.iter().enumerate() {
            let Some((library, offered)) = entry.opened() else {
                continue;
            };
            // One driver may be named twice, and by two names.
            let file = std::fs::canonicalize(library).unwrap_or(library.into());
            if files.contains(&file) {
                continue;
            }
            files.push(file);
            let driver = Driver { library: library.clone(), ..entry.driver.clone() };
            for (index, mut listing) in offered.iter().cloned().enumerate() {
                listing.platform.driver = Some(driver.clone());
                listings.push((Origin { driver: number, platform: index }, listing));
            }
        }
        listings
    }

    /// Why each of the other drivers that were asked has offered none.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.entries.iter().filter_map(|entry| entry.answer.as_ref()?.offer.as_ref().err())
    }

    /// Gives the probe that has one of `libraries` open and is worth keeping, and ends all others.
    #[cfg(target_os = "linux")]
    pub fn take_warm(&mut self, libraries: &[&OsString]) -> Option<Child> {
        let mut indexes = self.opened_from(libraries).into_iter();
        let warm = indexes.find_map(|index| self.entries[index].warm.take());
        self.end_probes();
        warm
    }

    pub fn end_probes(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.warm = None);
    }
}

impl Entry {
    /// The driver's file and its platforms, if it has offered any.
    fn opened(&self) -> Option<(&OsString, &Vec<Listing>)> {
        let answer = self.answer.as_ref()?;
        answer.file.as_ref().zip(answer.offer.as_ref().ok())
    }

    fn probe(&mut self, may_stay: bool) -> Result<Probe, Failure> {
        self.warm = None;
        let stays = may_stay && KnownDriver::of(&self.driver).is_some_and(|it| it.is_kept_warm);
        let start = || Probe::start(&Question::Driver(self.driver.clone(), None), stays);
        self.started.take().map_or_else(start, Ok)
    }
}
