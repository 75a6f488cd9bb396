//! Decides which drivers to ask, and puts their answers together.

use std::ffi::OsStr;
use std::time::Duration;

use opencl_target::device::{Driver, Problem, Severity};
use opencl_target::filter::chosen::Chosen;
use opencl_target::printable::brief;
use opencl_target::query::{Extent, Inventory, Selection, Target};

use super::ask::{LoadedPlatform, Offer, ask_driver, ask_loader};
use super::installed::installed;
use super::known::KnownDriver;
use super::limit::{is_limited_by_layer, limit, outer_choice};
use super::loader::LoaderFile;
use super::order::in_order;
use super::pool::{Probe, finish};
use crate::failure::Failure;
use crate::linux::{Child, await_ending_probes};
use crate::probe::probed::Probed;
use crate::probe::timeout::timeout;

pub struct Prober {
    drivers: Vec<Entry>,
    /// Those that belong to no driver that can be asked.
    problems: Vec<Problem>,
    loader: Option<LoaderFile>,
    /// Empty unless the loader has answered.
    loader_order: Vec<LoadedPlatform>,
    outer: Option<Chosen>,
    timeout: Duration,
    /// Probes stay only for a program.
    is_for_a_program: bool,
}

struct Entry {
    driver: Driver,
    /// `None` until it has been asked.
    answer: Option<Result<Offer, Problem>>,
    /// Its probe, if that still has the driver open.
    warm: Option<Child>,
}

/// Asks every driver, and the loader for their order.
pub fn everything() -> Result<Probed, Failure> {
    Prober::new(None)?.everything()
}

impl Prober {
    pub fn new(program: Option<&OsStr>) -> Result<Self, Failure> {
        let (timeout, outer, loader) = (timeout()?, outer_choice()?, LoaderFile::read());
        let named = |library| Ok(Driver::from_library(library));
        let found = match &outer {
            Some(chosen) => chosen.libraries().into_iter().map(named).collect(),
            None => installed(loader.as_ref(), program),
        };
        let mut drivers = Vec::new();
        let mut problems = Vec::from_iter(loader.is_none().then(Problem::no_loader));
        for driver in found {
            match driver {
                Ok(driver) => drivers.push(Entry { driver, answer: None, warm: None }),
                Err(problem) => problems.push(problem),
            }
        }
        let (loader_order, is_for_a_program) = (Vec::new(), program.is_some());
        Ok(Self { drivers, problems, loader, loader_order, outer, timeout, is_for_a_program })
    }

    /// Selects as it would from everything, but starts no driver that cannot affect the result.
    pub fn select(
        &mut self,
        target: &Target,
        extent: Extent,
    ) -> Result<(Probed, Selection<usize>), Failure> {
        if !target.uses_positions() && self.outer.is_none() && !is_limited_by_layer() {
            let (mut probed, mut selection) = (Probed::default(), None);
            for alternative in 0..target.alternatives() {
                // An answer may show that a further driver is needed.
                loop {
                    let needed =
                        self.unasked(|it| it.may_affect(target, alternative, &probed.whole));
                    if needed.is_empty() {
                        break;
                    }
                    self.ask(&needed)?;
                    probed = self.probed()?;
                    selection = target.select(&probed.whole, extent).ok();
                    selection.take_if(|_| needs_loader_order(target, &probed.whole));
                }
                let is_final =
                    |it: &mut Selection<_>| it.alternative <= alternative && !it.devices.is_empty();
                if let Some(selection) = selection.take_if(is_final) {
                    return Ok((probed, selection));
                }
            }
        }
        // With no match, the explanation needs every device and its true position.
        let probed = self.everything()?;
        let selection = target.select(probed.inventory(), extent)?;
        Ok((probed, selection))
    }

    /// Gives a probe for each chosen driver that is worth keeping warm, and ends all others.
    pub fn keep_warm(&mut self, chosen: &Chosen) -> Result<Vec<Child>, Failure> {
        let mut kept = Vec::new();
        for entry in &mut self.drivers {
            let Some(Ok(offer)) = &entry.answer else { continue };
            if is_kept_warm(&entry.driver) && chosen.libraries().contains(&&offer.library) {
                // After a wait for a claim, a new probe starts beside the program.
                let anew = || Ok::<_, Failure>(start(&entry.driver, true)?.into_child());
                kept.push(entry.warm.take().map_or_else(anew, Ok)?);
            }
        }
        self.end_probes();
        Ok(kept)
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
        if indexes.iter().any(|&index| is_kept_warm(&self.drivers[index].driver)) {
            await_ending_probes();
        }
        let probes = indexes.iter().map(|&index| {
            let driver = &self.drivers[index].driver;
            start(driver, self.is_for_a_program && is_kept_warm(driver))
        });
        let outcomes = finish::<Result<Offer, Problem>>(probes, self.timeout)?;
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
        let drivers: Vec<_> = self.drivers.iter().map(|entry| &entry.driver).collect();
        let is_broken = |entry: &Entry| matches!(&entry.answer, Some(Err(it)) if it.is_failure());
        let order_matters = drivers.len() > 1 && self.loader.is_some() && self.outer.is_none();
        let loader = (order_matters && !self.drivers.iter().any(is_broken))
            .then(|| Probe::start("the loader".into(), false, || ask_loader(&drivers)));
        // A driver that crashed or hung does so in the loader too.
        if let Some(loader) = loader
            && self.ask(&self.unasked(|_| true))?
        {
            // The loader starts the drivers one after another.
            let timeout = self.timeout.saturating_mul(self.drivers.len() as u32);
            let (outcome, _) = finish([loader], timeout)?.remove(0);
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
        let saw_less = |platform: &LoadedPlatform| {
            let (driver, index) = platform.origin?;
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
                Some(Ok(Offer { library, listings: offered })) => {
                    // One driver may be named twice, and by two names.
                    let file = std::fs::canonicalize(library).unwrap_or(library.into());
                    if !files.contains(&file) {
                        files.push(file);
                        let driver = Driver { library: library.clone(), ..driver.clone() };
                        for (index, mut listing) in offered.iter().cloned().enumerate() {
                            listing.platform.driver = Some(driver.clone());
                            listings.push(((number, index), listing));
                        }
                    }
                }
            }
        }
        problems.extend_from_slice(&self.problems);
        let whole =
            Inventory::new(in_order(listings, self.loader.as_ref(), &self.loader_order), problems);
        let outer = self.outer.as_ref();
        Ok(Probed {
            limit: limit(&whole, outer)?,
            whole,
            claim_depth: outer.map_or(0, |outer| outer.claim_depth),
            presented_type: outer.and_then(|outer| outer.presented_type),
        })
    }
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
    let name = brief(driver.name().as_encoded_bytes());
    Probe::start(name, stays, || ask_driver(driver))
}
