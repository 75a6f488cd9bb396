//! Settles which device a key names when several platforms have a device with that key. That
//! happens with two releases of one driver, and with one driver that offers two like platforms.

use std::collections::BTreeMap;

use super::key::hash;
use crate::device::Device;

pub fn tell_namesakes_apart(devices: &mut [Device]) {
    number_like_platforms(devices);
    // An id selects the release that it was saved from, for as long as that one is there.
    let mut releases = BTreeMap::<_, Vec<u32>>::new();
    for key in devices.iter().filter(|it| !it.has_failed()).flat_map(|it| it.identity.all_keys()) {
        releases.entry((key.card, key.place)).or_default().push(key.details);
    }
    for Device { identity, .. } in devices.iter_mut().filter(|it| !it.has_failed()) {
        let own: Vec<_> = identity.all_keys().map(|key| key.details).collect();
        let all = identity.all_keys().flat_map(|key| &releases[&(key.card, key.place)]);
        let others: Vec<_> = all.filter(|details| !own.contains(details)).collect();
        identity.other_releases.extend(others);
    }
}

/// Makes each like platform of one driver look like a release of its own. The first keeps its keys.
fn number_like_platforms(devices: &mut [Device]) {
    let mut in_drivers_order = Vec::from_iter(devices);
    in_drivers_order.sort_by_key(|device| device.platform.place_in_driver);
    let mut earlier_platforms = BTreeMap::<_, Vec<usize>>::new();
    for Device { identity, platform, .. } in in_drivers_order {
        let Some(first) = identity.keys.first().copied() else { continue };
        let library = platform.driver.as_ref().map(|driver| driver.library.clone());
        let earlier = earlier_platforms.entry((library, first.card, first.details)).or_default();
        if !earlier.contains(&platform.number) {
            earlier.push(platform.number);
        }
        if let place @ 1.. = earlier.len() as u64 - 1 {
            let details = hash(&[&first.details.to_be_bytes(), &place.to_be_bytes()]) as u32;
            let of_this_release = identity.keys.iter_mut().filter(|it| it.details == first.details);
            of_this_release.for_each(|key| key.details = details);
        }
    }
}
