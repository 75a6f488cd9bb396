//! What the fuzz targets share: devices made from bytes, and what must hold for any devices.
#![allow(dead_code, reason = "each target uses a part")]

use std::sync::Arc;

use opencl_target::device::{Device, Platform};
use opencl_target::opencl::{Code, Properties};
use opencl_target::printable::acts_on_a_terminal;
use opencl_target::query::{Inventory, Target, explain_no_match, reasons};

/// Answers each question with the next line of its bytes; `!` is a refusal.
pub struct Script<'a>(std::cell::Cell<&'a [u8]>);

impl Properties for Script<'_> {
    fn ask(&self, _: u32, value: Option<&mut [u8]>) -> Result<usize, Code> {
        let mut lines = self.0.get().splitn(2, |&byte| byte == b'\n');
        let answer = lines.next().unwrap_or_default();
        if value.is_some() || answer.is_empty() || answer == b"!" {
            self.0.set(lines.next().unwrap_or_default());
        }
        if answer == b"!" {
            return Err(Code::INVALID_VALUE);
        }
        value.unwrap_or_default().iter_mut().zip(answer).for_each(|(into, &byte)| *into = byte);
        Ok(answer.len())
    }
}

/// One platform after another, each with one device, until the bytes run out.
pub fn devices(bytes: &[u8]) -> Vec<Device> {
    let script = Script(bytes.into());
    let read =
        |number| Device::read(&script, Arc::new(Platform::read(&script, number, Vec::new())), 0);
    (0..8).take_while(|_| !script.0.get().is_empty()).map(read).collect()
}

pub const SAMPLE: &[u8] = b"NVIDIA CUDA\nOpenCL 3.0 CUDA\nNVIDIA H100\nOpenCL 3.0 CUDA\n\
    cl_khr_device_uuid cl_khr_pci_bus_info cl_amd_device_attribute_query cl_nv_device_attribute_query\n\
    \x04\n\x00\nBoard(TM) 9\nNVIDIA\n\xde\x10\n580.1\n\x01\n\x00\x00\x00\x00\x14\n\x84\n\x01\n\x01\nuuid\n\x00\n\
    Clover\nOpenCL 1.1 Mesa\nOld \x1b GPU\nOpenCL 1.1 Mesa\ncl_khr_fp64\n\x04\n\x00\nNVIDIA\n\xde\x10\n!\n\x01\n";

pub fn assert_safe(message: &str) {
    assert!(!message.contains(|next| next != '\n' && acts_on_a_terminal(next)), "{message:?}");
}

pub fn check_target(text: &[u8], inventory: &Inventory) {
    let target = match Target::read(text) {
        Ok(target) => target,
        Err(error) => return assert_safe(&error.to_string()),
    };
    let chosen = target.choose(inventory).devices.first().copied();
    assert_eq!(reasons(&target, inventory).iter().position(Option::is_none), chosen);
    if chosen.is_none() {
        assert_safe(&explain_no_match(text, &target, inventory));
    }
}

pub fn check_devices(devices: Vec<Device>) {
    devices.iter().for_each(|device| assert_safe(&device.describe()));
    let inventory = Inventory::new(devices);
    for target in [
        "type=any",
        "platform!=clover,index=1",
        "vendor=amd|name=a10*|version=1|driver=2|has=gl|uuid=75|pci=0:0.0|memory<1M|opencl<1",
        "gpu",
    ] {
        check_target(target.as_bytes(), &inventory);
    }
}
