//! A machine's devices, with what every query needs worked out once.

use super::duplicates::find_duplicates;
use super::ranking;
use crate::device::Device;

pub struct Inventory {
    devices: Vec<Device>,
    best_first: Vec<usize>,
    duplicates: Vec<(usize, usize)>,
}

impl Inventory {
    /// Takes devices in the loader's order. A device's *place* is its index in that order.
    pub fn new(devices: Vec<Device>) -> Self {
        let mut best_first: Vec<_> = (0..devices.len()).collect();
        ranking::sort(&mut best_first, &|a, b| ranking::compare(&devices[a], &devices[b]));
        let mut available = best_first.clone();
        available.retain(|&place| devices[place].available);
        let duplicates = find_duplicates(&devices, &available);
        Self { devices, best_first, duplicates }
    }

    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    pub fn best_first(&self) -> &[usize] {
        &self.best_first
    }

    /// The place of each duplicate, with that of the device kept for its card.
    pub fn duplicates(&self) -> &[(usize, usize)] {
        &self.duplicates
    }

    pub fn places_where(&self, wanted: impl Fn(&Device) -> bool) -> Vec<usize> {
        (0..self.devices.len()).filter(|&place| wanted(&self.devices[place])).collect()
    }
}
