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
        return driver.may_have_version(text);
    }
    let may_be_its_card =
        |device: &&Device| device.kind.is_gpu() && !driver.vendor.rules_out(device.vendor);
    let its_own = driver.unseen_devices();
    let mut devices = its_own.iter().chain(inventory.devices().iter().filter(may_be_its_card));
    devices.any(|device| target.may_match(alternative, device))
}

#[cfg(test)]
mod tests {
    use opencl_target::device::Driver;
    use opencl_target::query::Dialect;

    use super::*;

    #[test]
    fn nvidias_driver_is_asked_only_for_what_it_could_offer() {
        let nvidia = KnownDriver::of(&Driver::from_library("/lib/libnvidia-opencl.so.1")).unwrap();
        for (text, alternative, is_asked) in [
            ("type=cpu", 0, false),
            ("type=cpu | type=gpu", 1, true),
            ("vendor=amd", 0, false),
            ("platform=pocl", 0, false),
            ("type=cpu; name=H100", 0, false),
            ("name=Xeon", 0, true),
            ("OpenCL 1.2 CUDA", 0, true),
            ("PoCL", 0, false),
        ] {
            let target = Target::read(text.as_bytes(), Dialect::Usual).unwrap();
            let may = may_affect(nvidia, &target, alternative, &Inventory::default());
            assert_eq!(may, is_asked, "{text}");
        }
    }
}
