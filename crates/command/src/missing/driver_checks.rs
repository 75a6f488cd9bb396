//! The later links of the chain: that an OpenCL driver is installed, registered and enabled, that
//! it fits the kernel's module, and last what it has to say for itself.
//!
//! A library or a variable is offered as a fix only after a probe has seen it bring the card.

use std::path::PathBuf;

use opencl_target_core::device::{Driver, Severity, Vendor};
use opencl_target_core::printable::{brief, pasteable};

use super::cards::Card;
use super::finding::{Cause, Finding};
use super::makers::RUSTICL_VARIABLE;
use super::packages::{install_driver, install_mesa};
use crate::failure::Failure;
use crate::probe::{Answer, Drivers, Variable};
use crate::system::linux::gpus::nvidias_module_version;
use crate::system::linux::host::Host;
use crate::variables::{FILENAMES_VARIABLE, list_of, paths_in};

pub struct DriverChecks<'a> {
    pub host: Host,
    drivers: &'a Drivers,
    /// The folder in which a new `.icd` file would be read.
    vendors_dir: PathBuf,
    /// What the remedies that have been tried gave. One trial serves all of a maker's cards.
    trials: Vec<(Driver, Option<Variable>, Answer)>,
}

impl<'a> DriverChecks<'a> {
    pub fn new(drivers: &'a Drivers, vendors_dir: PathBuf) -> Self {
        Self { host: Host::read(), drivers, vendors_dir, trials: Vec::new() }
    }

    /// The first registered driver that passes `test`, and whose library is there.
    fn registered(&self, test: impl Fn(&Driver) -> bool) -> Option<(&'a Driver, &'a Answer)> {
        self.drivers.answers().find(|(driver, answer)| test(driver) && is_installed(answer))
    }

    /// Whether the nodes of the maker's own driver should be there. Mesa does without them, and
    /// NVIDIA's are made when its driver first starts.
    pub fn needs_shared_nodes(&self, card: &Card) -> bool {
        let are_made_on_demand = card.gpu.vendor == Vendor::NVIDIA
            && self.host.has_nvidia_modprobe
            && !self.host.is_container;
        self.registered(|driver| card.maker.made(driver)).is_some()
            || !(are_made_on_demand
                || self.registered(|it| card.maker.is_served_by_mesa(it)).is_some())
    }

    pub fn check(&mut self, card: &Card) -> Result<Finding, Failure> {
        let own = self.registered(|driver| card.maker.made(driver));
        let mesa = self.registered(|driver| card.maker.is_served_by_mesa(driver));
        let unregistered = if own.is_none() { self.not_registered(card)? } else { None };
        // A driver that is known to work comes before one that was found and does not.
        let unregistered = match unregistered {
            Some(finding) if finding.fix.is_some() => return Ok(finding),
            other => other,
        };
        let switches = [
            own.zip(card.maker.switch)
                .map(|((driver, _), (name, value))| (driver, name, value.into())),
            mesa.zip(card.maker.mesa_driver).map(|((driver, _), word)| {
                (driver, RUSTICL_VARIABLE, with_word(RUSTICL_VARIABLE, word))
            }),
        ];
        for (driver, name, value) in switches.into_iter().flatten() {
            if let Some(finding) = self.not_enabled(card, driver, name, value)? {
                return Ok(finding);
            }
        }
        Ok(match (unregistered, own.or(mesa)) {
            (Some(finding), _) => finding,
            (None, None) => self.no_opencl_driver(card),
            (None, Some((driver, answer))) => version_mismatch(card, driver, answer)
                .unwrap_or_else(|| self.refused(card, driver, answer, own.zip(mesa).is_some())),
        })
    }

    fn try_out(&mut self, driver: &Driver, setting: Option<Variable>) -> Result<&Answer, Failure> {
        let is_it = |(tried, with, _): &(_, _, _)| tried == driver && *with == setting;
        let index = match self.trials.iter().position(is_it) {
            Some(index) => index,
            None => {
                let answer = self.drivers.try_out(driver, setting.clone())?;
                self.trials.push((driver.clone(), setting, answer));
                self.trials.len() - 1
            }
        };
        Ok(&self.trials[index].2)
    }

    fn no_opencl_driver(&self, card: &Card) -> Finding {
        let (host, maker) = (&self.host, card.maker);
        let seen = format!("no OpenCL driver for {}'s GPUs is installed", maker.name);
        // NVIDIA's library has to match the host's module, so the container's runtime brings it.
        let fix = if host.is_container && maker.vendor == Vendor::NVIDIA {
            "start the container with --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility"
                .into()
        } else {
            install_driver(host, maker.vendor, nvidias_module_version().as_deref())
        };
        let other_fix =
            maker.mesa_driver.map(|_| format!("for Mesa's driver: {}", install_mesa(host)));
        Finding { other_fix, ..Finding::new(Cause::NoOpenclDriver, seen).fixed_by(fix) }
    }

    /// Looks for the maker's library in its usual places. The finding has a fix if one works.
    fn not_registered(&mut self, card: &Card) -> Result<Option<Finding>, Failure> {
        let mut first_failure = None;
        for driver in card.maker.installed_libraries() {
            let name = brief(driver.library.as_encoded_bytes());
            let seen = format!("{name} is installed, but no .icd file names it");
            let answer = self.try_out(&driver, None)?;
            if offers(answer, card) {
                return Ok(Some(self.registering(
                    card,
                    &driver,
                    Finding::new(Cause::NotRegistered, seen),
                )));
            }
            if is_installed(answer) && first_failure.is_none() {
                let why = version_mismatch(card, &driver, answer)
                    .map_or_else(|| answer.refusal(), |mismatch| mismatch.seen);
                let seen = format!("{seen}. That alone would not help: {why}");
                first_failure = Some(Finding::new(Cause::NotRegistered, seen));
            }
        }
        Ok(first_failure)
    }

    fn registering(&self, card: &Card, driver: &Driver, finding: Finding) -> Finding {
        let (sudo, dir) = (self.host.sudo, &self.vendors_dir);
        let library = pasteable(&driver.library.to_string_lossy());
        let file = pasteable(&dir.join(card.maker.icd_file).to_string_lossy());
        let mut fix = format!("echo {library} | {sudo}tee {file}");
        if !dir.is_dir() {
            fix = format!("{sudo}mkdir -p {} && {fix}", pasteable(&dir.to_string_lossy()));
        }
        let files = paths_in(FILENAMES_VARIABLE).into_iter().chain([(&driver.library).into()]);
        let files = pasteable(&list_of(files).unwrap_or_default().to_string_lossy());
        let other = format!("without root, for run and env: export {FILENAMES_VARIABLE}={files}");
        Finding { other_fix: Some(other), ..finding.fixed_by(fix) }
    }

    fn not_enabled(
        &mut self,
        card: &Card,
        driver: &Driver,
        name: &str,
        value: String,
    ) -> Result<Option<Finding>, Failure> {
        let is_set_already = std::env::var(name).is_ok_and(|now| now == value);
        if is_set_already
            || !offers(self.try_out(driver, Some((name.into(), value.clone())))?, card)
        {
            return Ok(None);
        }
        let setting = format!("{name}={}", pasteable(&value));
        let seen =
            format!("{} offers it only with {setting}", brief(driver.name().as_encoded_bytes()));
        Ok(Some(Finding::new(Cause::NotEnabled, seen).fixed_by(format!("export {setting}"))))
    }

    fn refused(&self, card: &Card, driver: &Driver, answer: &Answer, has_both: bool) -> Finding {
        let (host, maker) = (&self.host, card.maker);
        let name = brief(driver.name().as_encoded_bytes());
        let seen =
            format!("its kernel driver and nodes are in order, but {name}: {}", answer.refusal());
        let words = answer.words.as_deref().unwrap_or_default();
        let fix = match maker.complaints.iter().find(|(word, _)| words.contains(word)) {
            Some((_, fix)) => Some((*fix).into()),
            None if has_both || maker.mesa_driver.is_none() => None,
            // Makers drop their older cards sooner than Mesa does, and take up new ones sooner.
            None if maker.made(driver) => {
                Some(format!("try Mesa's driver: {}", install_mesa(host)))
            }
            None => Some(format!(
                "try {}'s own driver: {}",
                maker.name,
                install_driver(host, maker.vendor, None)
            )),
        };
        Finding { fix, ..Finding::new(Cause::Refused, seen) }
    }
}

fn is_installed(answer: &Answer) -> bool {
    !matches!(&answer.offer, Err(problem) if problem.severity == Severity::Leftover)
}

fn offers(answer: &Answer, card: &Card) -> bool {
    answer.offer.iter().flatten().any(|listing| card.is_among(&listing.devices))
}

/// The value of the variable `name`, a list with commas, once it holds `word`.
fn with_word(name: &str, word: &str) -> String {
    match std::env::var(name).unwrap_or_default() {
        now if now.split(',').any(|entry| entry == word) => now,
        now if now.is_empty() => word.into(),
        now => format!("{now},{word}"),
    }
}

/// NVIDIA's library works only with the kernel module of the very same release. Its file is named
/// after that release, as in `libnvidia-opencl.so.570.86.15`.
fn version_mismatch(card: &Card, driver: &Driver, answer: &Answer) -> Option<Finding> {
    let module = nvidias_module_version().filter(|_| card.gpu.vendor == Vendor::NVIDIA)?;
    let file = std::fs::canonicalize(answer.file.as_ref().unwrap_or(&driver.library)).ok()?;
    let (_, library) = file.file_name()?.to_str()?.split_once(".so.")?;
    (library.contains('.') && library != module).then(|| {
        let (library, module) = (brief(library), brief(module));
        let seen =
            format!("NVIDIA's library is version {library}, but its kernel module is {module}");
        Finding::new(Cause::VersionMismatch, seen).fixed_by(
            "reboot, which loads the module of an update; or install both from one release",
        )
    })
}
