//! What the fuzz targets share: devices made from bytes, and what must hold for any devices.
#![allow(dead_code, reason = "each target uses a part")]

use opencl_target_core::device::{Device, Inventory, Listing, Platform, Visibility};
use opencl_target_core::opencl::{Code, Properties};
use opencl_target_core::printable::acts_on_a_terminal;
use opencl_target_core::query::{Dialect, Extent, Target, explain_no_match, reasons};

/// Answers each question with the next line of its bytes; `!` is a refusal, `?` a failure.
pub struct Script<'a>(std::cell::Cell<&'a [u8]>);

impl Properties for Script<'_> {
    fn ask(&self, _: u32, value: Option<&mut [u8]>) -> Result<usize, Code> {
        let mut lines = self.0.get().splitn(2, |&byte| byte == b'\n');
        let answer = lines.next().unwrap_or_default();
        if value.is_some() || answer.is_empty() || answer == b"!" || answer == b"?" {
            self.0.set(lines.next().unwrap_or_default());
        }
        match answer {
            b"!" => return Err(Code::INVALID_VALUE),
            b"?" => return Err(Code::OUT_OF_RESOURCES),
            _ => {}
        }
        value.unwrap_or_default().iter_mut().zip(answer).for_each(|(into, &byte)| *into = byte);
        Ok(answer.len())
    }
}

/// One platform after another, each with one device, until the bytes run out.
pub fn inventory(bytes: &[u8]) -> Inventory {
    let script = Script(bytes.into());
    let read = |number| {
        let platform = Platform { number, ..Platform::read(&script) };
        let mut listing = Listing { devices: vec![Device::read(&script, &platform)], platform };
        listing.identify(&Visibility::default());
        listing
    };
    Inventory::new(
        (0..8).take_while(|_| !script.0.get().is_empty()).map(read).collect(),
        Vec::new(),
    )
}

/// Two platforms' answers, in the order in which they are asked for.
pub const SAMPLE: &[u8] = b"NVIDIA CUDA\nOpenCL 3.0 CUDA\nNV\nOpenCL 3.0 CUDA\n\
    cl_khr_device_uuid cl_khr_pci_bus_info cl_amd_device_attribute_query cl_nv_device_attribute_query\n\
    NVIDIA\n\xde\x10\nNVIDIA H100\n580.1\n\x04\n\x01\n\x00\x00\x00\x00\x14\n\x84\n\x01\n\x01\nuuid\n\x00\n\
    Board(TM) 9\n\x00\n\
    Clover\nOpenCL 1.1 Mesa\nMESA\nOpenCL 1.1 Mesa\ncl_khr_fp64\nNVIDIA\n\xde\x10\nOld \x1b GPU\n!\n\x04\n\x01\n";

pub fn assert_safe(message: &str) {
    assert!(!message.contains(|next| next != '\n' && acts_on_a_terminal(next)), "{message:?}");
}

pub fn check_target(text: &[u8], inventory: &Inventory) {
    let selected = Target::read(text, Dialect::WithClaims)
        .and_then(|target| Ok((target.select(inventory, Extent::First)?, target)));
    let (selection, target) = match selected {
        Ok(selected) => selected,
        Err(error) => return assert_safe(&error.to_string()),
    };
    let reasons = reasons(&target, inventory, &selection);
    assert_eq!(reasons.iter().filter(|it| it.is_none()).count(), selection.devices.len());
    if selection.devices.is_empty() {
        assert_safe(&explain_no_match(text, &target, inventory, &selection));
    }
}

pub fn check_devices(inventory: Inventory) {
    for (index, device) in inventory.devices().iter().enumerate() {
        assert_safe(&device.describe());
        if let Some(id) = device.identify() {
            let target = Target::read(id.as_bytes(), Dialect::Usual).unwrap();
            let selected = target.select(&inventory, Extent::All).unwrap().devices;
            let key = |index: &usize| inventory.devices()[*index].key().map(|key| key.card);
            assert!(selected.iter().all(|it| key(it) == key(&index)), "{id}");
        }
    }
    for target in [
        "type=any",
        "platform!=clover,index=1",
        "vendor=amd|name=a10*|version=1|driver=2|has=gl|uuid=75|pci=0:0.0|memory<1M|opencl<1",
        "gpu",
    ] {
        check_target(target.as_bytes(), &inventory);
    }
}
