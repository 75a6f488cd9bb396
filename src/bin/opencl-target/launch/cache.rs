//! Remembers a survey for a few minutes, so that a repeated launch starts no other driver.
//! Whatever goes wrong here costs a new survey and nothing else.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::entry::Entry;
use super::{fingerprint, private};
use crate::environment::Environment;
use crate::survey::Report;

const LIFETIME: Duration = Duration::from_secs(5 * 60);
const PREFIX: &str = "inventory-";
const MOST_ENTRIES: usize = 32;
const MOST_PROOFS: usize = 256;

pub struct Cache {
    /// `None` where nothing can safely be remembered.
    place: Option<Place>,
    entry: Option<Entry>,
    opened: SystemTime,
}

struct Place {
    root: PathBuf,
    circumstances: u128,
}

impl Cache {
    /// Must come before the survey, so that a change during it is not taken as seen.
    pub fn open(environment: &Environment) -> Self {
        let place = private::roots(environment).next().and_then(|root| {
            Some(Place { root, circumstances: fingerprint::of_circumstances(environment)? })
        });
        Self { place, entry: None, opened: SystemTime::now() }
    }

    /// The remembered survey, unless it has expired.
    pub fn recall(&mut self) -> Option<Report> {
        let (entry, surveyed) = self.place.as_ref()?.read()?;
        let entry = self.entry.insert(entry);
        // A time in the future is not fresh: the clock was set back.
        surveyed.elapsed().is_ok_and(|age| age < LIFETIME).then(|| entry.report.clone())
    }

    /// Replaces what was remembered. A survey in which a driver failed replaces it with nothing.
    pub fn remember(&mut self, report: &Report) {
        let earlier = self.entry.take();
        let Some(place) = &self.place else { return };
        let has_failed = report.problems.iter().any(|problem| problem.is_failure)
            || report.devices.iter().any(|device| device.version_bytes.is_err());
        if has_failed {
            let _ = private::remove(&place.file());
            return;
        }
        let mut entry = Entry {
            circumstances: place.circumstances,
            libraries: fingerprint::of_files(&report.libraries),
            report: report.clone(),
            proofs: Vec::new(),
        };
        // When a new survey finds all as it was, the plans need no new rehearsal.
        if let Some(earlier) = earlier.filter(|earlier| earlier.agrees_with(&entry)) {
            entry.proofs = earlier.proofs;
        }
        place.write(&entry, self.opened);
        place.prune();
        self.entry = Some(entry);
    }

    pub fn is_proven(&self, plan: u128) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.proofs.contains(&plan))
    }

    pub fn add_proof(&mut self, plan: u128) {
        let (Some(place), Some(ours)) = (&self.place, &self.entry) else { return };
        // Other ranks may have added their own meanwhile, or found that the machine changed.
        if let Some((mut entry, surveyed)) =
            place.read().filter(|(entry, _)| entry.agrees_with(ours))
        {
            entry.proofs.insert(0, plan);
            entry.proofs.truncate(MOST_PROOFS);
            place.write(&entry, surveyed);
        }
    }
}

impl Place {
    fn file(&self) -> PathBuf {
        self.root.join(format!("{PREFIX}{:032x}", self.circumstances))
    }

    fn read(&self) -> Option<(Entry, SystemTime)> {
        let file = self.file();
        let surveyed = fs::metadata(&file).ok()?.modified().ok()?;
        let entry = Entry::decode(&private::read(&file)?)?;
        let holds = entry.circumstances == self.circumstances
            && entry.libraries == fingerprint::of_files(&entry.report.libraries);
        holds.then_some((entry, surveyed))
    }

    /// The file's time is set by our clock, not by a file server's.
    fn write(&self, entry: &Entry, surveyed: SystemTime) {
        if private::write(&self.file(), &entry.encode(), 0o600, surveyed).is_err() {
            let _ = private::remove(&self.file());
        }
    }

    fn prune(&self) {
        let surplus = private::by_age(&self.root, PREFIX).into_iter().skip(MOST_ENTRIES);
        let abandoned = private::by_age(&self.root, private::TEMPORARY_PREFIX)
            .into_iter()
            .filter(|(written, _)| written.elapsed().is_ok_and(|age| age > LIFETIME));
        for (_, path) in surplus.chain(abandoned) {
            let _ = private::remove(&path);
        }
    }
}
