//! Keeps an id working when a driver starts to report a better mark.
//!
//! PoCL 7.2, for example, gives CPUs a UUID, and ids from before it hold the CPU's model. So a device
//! also answers to each key that it would have if its driver told less about it.

use super::{DeviceKey, Visibility, by_todays_marks, old_key};
use crate::device::{Device, Family, Platform, Reported};

/// Takes devices that have their present keys.
pub(super) fn add_keys(platform: &Platform, devices: &mut [Device], visibility: &Visibility) {
    let without_uuid: fn(&mut Reported) -> bool = |facts| facts.uuid.take().is_some();
    let without_domain =
        |facts: &mut Reported| facts.pci.as_mut().and_then(|it| it.domain.take()).is_some();
    let without_address = |facts: &mut Reported| facts.pci.take().is_some();

    let mut earlier = devices.to_vec();
    let mut step_back = |forget: fn(&mut Reported) -> bool| {
        if earlier.iter_mut().map(|it| forget(&mut it.reported)).filter(|&did| did).count() == 0 {
            return;
        }
        earlier.iter_mut().for_each(|device| device.identity = Default::default());
        by_todays_marks(platform, &mut earlier, visibility);
        let first_keys: Vec<_> = earlier.iter().map(|it| old_key(it, platform)).collect();
        for ((device, then), first_key) in devices.iter_mut().zip(&earlier).zip(&first_keys) {
            // A version 1 key among twins holds the driver's release, so no update ever kept it.
            let is_alone = |key: &&DeviceKey| {
                first_keys.iter().filter(|it| it.card == key.card).count() == 1
                    && then.identity.cards_at_address.max(device.identity.cards_at_address) < 2
            };
            for key in then.identity.keys.iter().chain(Some(first_key).filter(is_alone)) {
                if !device.identity.keys.contains(key) {
                    device.identity.keys.push(*key);
                }
            }
        }
    };
    step_back(without_uuid);
    // Only this driver's cards have been known by an address with no domain. For any other, the key
    // would be that of the card with this address in domain 0.
    if platform.family == Family::AmdApp {
        step_back(without_domain);
    }
    step_back(without_address);
}
