#![no_main]

mod common;

libfuzzer_sys::fuzz_target!(|answers: &[u8]| {
    common::check_devices(common::inventory(answers));
    // Random bytes seldom get far, so they also overwrite part of a plausible machine.
    if let Some((&place, patch)) = answers.split_first() {
        let mut sample = common::SAMPLE.to_vec();
        sample.iter_mut().skip(place.into()).zip(patch).for_each(|(into, &byte)| *into = byte);
        common::check_devices(common::inventory(&sample));
    }
});
