//! Rules out a known driver without asking it.

use opencl_target::device::{Device, KnownDriver};
use opencl_target::query::{Inventory, Target};

/// Whether its devices could change what one alternative selects from `inventory`: either they
/// match, or they are the card of a match, which would then count as their duplicate.
pub fn may_affect(
    driver: &KnownDriver,
    target: &Target,
    alternative: usize,
    inventory: &Inventory,
) -> bool {
    if let Some(text) = target.plain_text() {
        let shape = text.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte });
        return memchr::memmem::find(driver.version_shape, &Vec::from_iter(shape)).is_some();
    }
    let may_be_its_card =
        |device: &&Device| device.kind.is_gpu() && !driver.vendor.rules_out(device.vendor);
    let its_own = driver.unseen_devices();
    let mut devices = its_own.iter().chain(inventory.devices().iter().filter(may_be_its_card));
    devices.any(|device| target.may_match(alternative, device))
}
