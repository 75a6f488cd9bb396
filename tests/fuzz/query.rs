#![no_main]

mod common;

use std::sync::LazyLock;

use opencl_target_core::device::Inventory;

static INVENTORY: LazyLock<Inventory> = LazyLock::new(|| common::inventory(common::SAMPLE));

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    common::check_target(text, &INVENTORY);
    opencl_target_core::chosen::Chosen::parse(text);
});
