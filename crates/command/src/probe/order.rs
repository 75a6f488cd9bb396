//! Numbers the drivers' platforms as the loader would, so that `position=` and plain targets mean
//! the same to the command as to a program.

use std::cmp::Reverse;

use opencl_target_core::device::{Listing, Precedence};

use super::ask::{ListedPlatform, Origin};
use crate::system::LoaderFacts;

/// Numbers platforms as the loader did in `answer`, which is empty if it was not asked or could
/// not answer. The rest follow in the order that it would have given them, an environment's last.
pub fn in_order(
    mut listings: Vec<(Origin, Listing)>,
    loader: Option<&LoaderFacts>,
    answer: &[ListedPlatform],
) -> Vec<Listing> {
    if loader.is_some_and(|loader| loader.sorts_platforms) {
        listings.sort_by_cached_key(|(_, it)| {
            (it.platform.precedence() != Precedence::Usual, sort_key(it))
        });
    }
    let mut unlisted = answer.len()..;
    for (origin, Listing { platform, .. }) in &mut listings {
        let mut numbers = (0..answer.len()).filter(|&at| answer[at].origin == Some(*origin));
        platform.number = numbers.next().or_else(|| unlisted.next()).unwrap_or_default();
        platform.repeats = numbers.collect();
        platform.place_in_driver = origin.platform;
    }
    listings.sort_by_key(|(_, listing)| listing.platform.number);
    listings.into_iter().map(|(_, listing)| listing).collect()
}

/// ocl-icd lists first the platform with the most GPUs, then CPUs, then devices.
fn sort_key(listing: &Listing) -> impl Ord + use<> {
    let listed = || listing.devices.iter().filter(|device| !device.unlisted);
    let count = |bit| listed().filter(|device| device.reported.type_bits & bit != 0).count();
    Reverse((
        count(cl_sys::CL_DEVICE_TYPE_GPU),
        count(cl_sys::CL_DEVICE_TYPE_CPU),
        listed().count(),
    ))
}
