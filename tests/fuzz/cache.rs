#![no_main]
#![allow(dead_code, reason = "the command uses the rest")]

mod common;
#[path = "../../src/bin/opencl-target/launch/entry.rs"]
mod entry;
#[path = "../../src/bin/opencl-target/survey/report.rs"]
mod survey;

use entry::Entry;

/// With a right checksum, since otherwise nothing behind it would be reached.
fn check(body: &[u8]) {
    let checksum = xxhash_rust::xxh3::xxh3_128(body).to_le_bytes();
    if let Some(entry) = Entry::decode(&[&checksum, body].concat()) {
        assert!(Entry::decode(&entry.encode()).is_some_and(|again| again.agrees_with(&entry)));
        common::check_devices(entry.report.devices);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(Entry::decode(bytes).is_none());
    check(bytes);

    let report = survey::Report { devices: common::devices(common::SAMPLE), ..Default::default() };
    let mut body =
        Entry { circumstances: 1, libraries: 2, report, proofs: vec![3] }.encode().split_off(16);
    for &[low, high, byte] in bytes.as_chunks().0 {
        let place = usize::from(u16::from_le_bytes([low, high])) % body.len();
        body[place] = byte;
    }
    check(&body);
});
