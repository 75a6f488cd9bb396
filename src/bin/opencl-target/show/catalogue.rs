//! A survey's devices, with what is shown beside each.

use opencl_target::device::Device;
use opencl_target::query::Inventory;

use super::json::DeviceJson;
use super::labels::labels;

pub struct Catalogue<'a> {
    pub devices: &'a [Device],
    pub labels: Vec<String>,
    /// For a duplicate, the device that queries keep for its card.
    pub kept_instead: Vec<Option<&'a Device>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let devices = inventory.devices();
        let mut kept_instead = vec![None; devices.len()];
        for &(duplicate, kept) in inventory.duplicates() {
            kept_instead[duplicate] = Some(&devices[kept]);
        }
        Self { devices, labels: labels(inventory), kept_instead }
    }

    pub fn json(&self, place: usize) -> DeviceJson<'_> {
        DeviceJson::new(&self.devices[place], &self.labels[place], self.kept_instead[place])
    }
}
