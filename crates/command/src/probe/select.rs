//! Selects for a launch. The result is the same as if every driver had been asked, but a driver
//! that cannot affect it is never started. That is where `run` saves its time.

use opencl_target_core::device::{Device, Inventory, KnownDriver};
use opencl_target_core::query::{Extent, Selection, Target};

use super::probed::Probed;
use super::prober::Prober;
use crate::failure::Failure;

impl Prober {
    pub fn select(
        &mut self,
        target: &Target,
        extent: Extent,
    ) -> Result<(Probed, Selection<usize>), Failure> {
        let (probed, selection) = self.select_once(target, extent)?;
        let inventory = probed.inventory();
        let unclaimed =
            inventory.devices().iter().enumerate().filter(|&(index, _)| !inventory.is_busy(index));
        let mut out_of_use = unclaimed
            .map(|(_, device)| device)
            .filter(|device| !device.reported.available)
            .peekable();
        if !target.claims() || out_of_use.peek().is_none() {
            return Ok((probed, selection));
        }
        // A job may have held such a device when its driver answered, and have ended since.
        self.ask_again(out_of_use)?;
        self.select_once(target, extent)
    }

    fn select_once(
        &mut self,
        target: &Target,
        extent: Extent,
    ) -> Result<(Probed, Selection<usize>), Failure> {
        if !target.uses_positions() && self.steered.is_free() {
            let mut probed = self.probed()?;
            for alternative in 0..target.alternatives() {
                probed = self.ask_for_alternative(target, alternative, probed)?;
                if let Some(selection) = settled(target, alternative, &probed.whole, extent) {
                    return Ok((probed, selection));
                }
            }
        }
        // With no match, the explanation needs every device and its true position.
        let probed = self.everything()?;
        let selection = target.select(probed.inventory(), extent)?;
        Ok((probed, selection))
    }

    /// Adds to `probed` every driver that could affect one alternative.
    fn ask_for_alternative(
        &mut self,
        target: &Target,
        alternative: usize,
        mut probed: Probed,
    ) -> Result<Probed, Failure> {
        // An answer may show that a further driver is needed.
        loop {
            let needed =
                self.drivers.unasked(|known| may_affect(known, target, alternative, &probed.whole));
            if needed.is_empty() {
                return Ok(probed);
            }
            self.drivers.ask(&needed)?;
            probed = self.probed()?;
        }
    }
}

/// Gives the selection if it is final: one of the alternatives up to this one has a match, and the
/// loader's order does not matter.
fn settled(
    target: &Target,
    alternative: usize,
    inventory: &Inventory,
    extent: Extent,
) -> Option<Selection<usize>> {
    let selection = target.select(inventory, extent).ok()?;
    let has_won = selection.alternative <= alternative && !selection.devices.is_empty();
    (has_won && !needs_loader_order(target, inventory)).then_some(selection)
}

/// A plain target takes its matches in the loader's order, which matters only between platforms.
fn needs_loader_order(target: &Target, inventory: &Inventory) -> bool {
    let platform = |&index: &usize| inventory.devices()[index].platform.number;
    let matches = target.plain_text().and_then(|_| target.select(inventory, Extent::All).ok());
    matches
        .is_some_and(|it| it.devices.windows(2).any(|two| platform(&two[0]) != platform(&two[1])))
}

/// Whether the devices of a `driver` that has not been asked could change what one alternative
/// selects from `inventory`. They could if they might match. They also could if they might be the
/// same card as a match, which would then count as their duplicate.
fn may_affect(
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
    use opencl_target_core::device::Driver;
    use opencl_target_core::query::Dialect;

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
