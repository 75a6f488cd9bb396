//! A machine's platforms, devices and problems, whether they were read here or in a child.

use std::sync::Arc;

use super::duplicates::find_duplicates;
use super::ranking;
use crate::device::{Device, Listing, Platform, Problem, count_twins};

/// Other code names a device by its index in [`devices`](Self::devices).
#[derive(Default)]
pub struct Inventory {
    platforms: Vec<Arc<Platform>>,
    devices: Vec<Device>,
    problems: Vec<Problem>,
    best_first: Vec<usize>,
    duplicates: Vec<(usize, usize)>,
}

impl Inventory {
    /// Takes platforms in the loader's order, and the problems of drivers that gave no platform.
    pub fn new(mut listings: Vec<Listing>, driver_problems: Vec<Problem>) -> Self {
        count_twins(&mut listings);
        let mut inventory = Self::default();
        for listing in listings {
            inventory.add(listing);
        }
        inventory.problems.extend(driver_problems);

        let Self { devices, best_first, .. } = &mut inventory;
        best_first.extend(0..devices.len());
        best_first.sort_by(|&a, &b| ranking::compare(&devices[a], &devices[b]));
        let mut usable = best_first.clone();
        usable.retain(|&index| devices[index].available && !devices[index].has_failed());
        inventory.duplicates = find_duplicates(devices, &usable);
        inventory
    }

    fn add(&mut self, Listing { platform, mut devices }: Listing) {
        let platform = Arc::new(platform);
        if let Some(error) = &platform.failure {
            self.problems.push(Problem::failed_platform(&platform, error));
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

    pub fn best_first(&self) -> &[usize] {
        &self.best_first
    }

    /// Each duplicate, with the device that is kept for its card.
    pub fn duplicates(&self) -> &[(usize, usize)] {
        &self.duplicates
    }

    /// Each platform with its devices, for sending to another process.
    pub fn listings(&self) -> Vec<Listing> {
        let listing = |platform: &Arc<Platform>| {
            let its = self.devices.iter().filter(|it| it.platform.number == platform.number);
            Listing { platform: Platform::clone(platform), devices: its.cloned().collect() }
        };
        self.platforms.iter().map(listing).collect()
    }

    /// These devices as a program sees them behind the filter: platforms come in the order of
    /// their first device, and everything is numbered afresh.
    pub fn visible(&self, indexes: &[usize]) -> Vec<Listing> {
        let mut numbers = Vec::new();
        let mut listings: Vec<Listing> = Vec::new();
        for device in indexes.iter().map(|&index| &self.devices[index]) {
            let known = numbers.iter().position(|&number| number == device.platform.number);
            let number = known.unwrap_or_else(|| {
                let (number, repeats) = (listings.len(), Vec::new());
                let platform = Platform { number, repeats, ..Platform::clone(&device.platform) };
                numbers.push(device.platform.number);
                listings.push(Listing { platform, devices: Vec::new() });
                number
            });
            let devices = &mut listings[number].devices;
            devices.push(Device { number: devices.len(), unlisted: false, ..device.clone() });
        }
        listings
    }
}
