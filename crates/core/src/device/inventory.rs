//! A machine's platforms, devices and problems, with the ranking and the duplicates worked out.
//!
//! The library, the filters and the command all select from an [`Inventory`], which is why they
//! agree. They differ only in how they fill it: in this process, or from probes.

use std::sync::Arc;

use super::cards::Cards;
use super::identity::tell_namesakes_apart;
use super::ranking::Preference;
use super::{ClaimName, Device, KnownDriver, Listing, Platform, Problem, count_old_twins};

/// Other code names a device by its index in [`devices`](Self::devices).
#[derive(Default)]
pub struct Inventory {
    platforms: Vec<Arc<Platform>>,
    devices: Vec<Device>,
    problems: Vec<Problem>,
    by_speed: Vec<usize>,
    by_memory: Vec<usize>,
    cards: Cards,
    duplicates: Vec<(usize, usize)>,
    /// The devices that call themselves unavailable only because a job has claimed them.
    busy: Vec<usize>,
    /// Made-up devices that stand for whatever a failed platform or driver might have offered. An
    /// `index` refuses to count past them.
    unseen: Vec<Device>,
}

impl Inventory {
    /// Takes platforms in the loader's order, and the problems of drivers that gave no platform.
    pub fn new(mut listings: Vec<Listing>, driver_problems: Vec<Problem>) -> Self {
        count_old_twins(&mut listings);
        let mut inventory = Self::default();
        for listing in listings {
            inventory.add(listing);
        }
        for problem in driver_problems {
            inventory.add_problem(problem);
        }
        tell_namesakes_apart(&mut inventory.devices);

        inventory.by_speed = Preference::Speed.rank(&inventory.devices);
        inventory.by_memory = Preference::Memory.rank(&inventory.devices);
        inventory.cards = Cards::new(&inventory.devices, &inventory.by_memory);
        inventory.count_once();
        inventory
    }

    /// Marks as busy each unavailable device that `is_claimed`.
    pub fn note_claims(&mut self, is_claimed: impl Fn(usize) -> bool) {
        let is_busy = |&index: &usize| !self.devices[index].reported.available && is_claimed(index);
        self.busy = (0..self.devices.len()).filter(is_busy).collect();
        self.count_once();
    }

    /// Whether a device is unavailable only because a job holds it, so `index=free` waits for it.
    pub fn is_busy(&self, index: usize) -> bool {
        self.busy.contains(&index)
    }

    fn count_once(&mut self) {
        let mut usable = self.by_memory.clone();
        usable.retain(|&index| {
            let device = &self.devices[index];
            (device.reported.available || self.is_busy(index)) && !device.has_failed()
        });
        self.duplicates = self.duplicates_among(&usable);
    }

    fn add_problem(&mut self, problem: Problem) {
        // A failure with a status code comes from a platform that a filter hides, and no index
        // counts hidden devices. A failure without a code is a whole driver's.
        if problem.is_failure() && problem.code.is_none() {
            match problem.driver.as_ref().and_then(KnownDriver::of) {
                Some(known) => self.unseen.extend(known.unseen_devices()),
                None => self.unseen.push(Device::unseen(Arc::default())),
            }
        }
        self.problems.push(problem);
    }

    fn add(&mut self, Listing { platform, mut devices }: Listing) {
        let platform = Arc::new(platform);
        if let Some(error) = &platform.failure {
            self.problems.push(Problem::failed_platform(&platform, error));
            self.unseen.push(Device::unseen(platform.clone()));
        } else if devices.is_empty() {
            self.problems.push(Problem::empty(&platform));
        }
        for device in &mut devices {
            device.platform = platform.clone();
            self.problems.extend(device.failure.map(|code| Problem::failed_device(device, code)));
        }
        self.devices.append(&mut devices);
        self.platforms.push(platform);
    }

    pub fn platforms(&self) -> &[Arc<Platform>] {
        &self.platforms
    }

    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub fn failures(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.is_failure())
    }

    pub(crate) fn best_first(&self, preference: Preference) -> &[usize] {
        match preference {
            Preference::Speed => &self.by_speed,
            Preference::Memory => &self.by_memory,
        }
    }

    /// Each duplicate, with the device that is kept for its card.
    pub fn duplicates(&self) -> &[(usize, usize)] {
        &self.duplicates
    }

    pub(crate) fn duplicates_among(&self, indexes: &[usize]) -> Vec<(usize, usize)> {
        self.cards.duplicates(&self.devices, indexes)
    }

    pub(crate) fn unseen(&self) -> &[Device] {
        &self.unseen
    }

    /// For each device, the names that a job takes to claim its card.
    pub fn claim_names(&self) -> Vec<Vec<ClaimName>> {
        self.cards.claim_names(&self.devices)
    }

    /// Each platform with its devices, for sending to another process.
    pub fn listings(&self) -> Vec<Listing> {
        let listing = |platform: &Arc<Platform>| {
            let its = self.devices.iter().filter(|it| it.platform.number == platform.number);
            Listing { platform: Platform::clone(platform), devices: its.cloned().collect() }
        };
        self.platforms.iter().map(listing).collect()
    }

    /// These devices as a program sees them behind the filter, where everything is numbered
    /// afresh. The devices of each platform come together in `indexes`.
    pub fn visible(&self, indexes: &[usize]) -> Vec<Listing> {
        let devices: Vec<_> = indexes.iter().map(|&index| &self.devices[index]).collect();
        let platforms = devices.chunk_by(|a, b| a.platform.number == b.platform.number);
        let listings = platforms.enumerate().map(|(number, devices)| {
            let platform = Platform::clone(&devices[0].platform);
            let shown = devices.iter().enumerate().map(|(number, &device)| {
                let mut shown = Device { number, unlisted: false, ..device.clone() };
                // The new inventory will number this device among fewer twins, which changes its
                // version 1 key. Keep the key that it has on the whole machine too.
                shown.identity.keys = device.identity.all_keys().collect();
                shown
            });
            let platform = Platform { number, repeats: Vec::new(), ..platform };
            Listing { platform, devices: shown.collect() }
        });
        listings.collect()
    }
}
