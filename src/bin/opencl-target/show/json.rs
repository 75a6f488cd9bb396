//! The JSON forms of devices and problems. What a driver does not answer is `null`.

use opencl_target::device::{Device, Text};
use opencl_target::printable::acts_on_a_terminal;
use serde::Serialize;

use crate::failure::Failure;
use crate::survey::{Problem, drivers::is_icd};

#[derive(Serialize)]
pub struct DeviceJson<'a> {
    name: &'a str,
    position: String,
    target: &'a str,
    r#type: &'static str,
    board_name: Option<&'a str>,
    vendor: Option<&'a str>,
    platform: Option<&'a str>,
    version: Option<&'a str>,
    driver: Option<&'a str>,
    opencl: Option<String>,
    memory: Option<u64>,
    units: Option<u32>,
    uuid: Option<String>,
    pci: Option<String>,
    available: bool,
    duplicate_of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl<'a> DeviceJson<'a> {
    pub fn new(device: &'a Device, target: &'a str, kept_instead: Option<&Device>) -> Self {
        let known = |text: &'a Text| Some(text.as_str()).filter(|text| !text.is_empty());
        Self {
            name: device.name.as_str(),
            position: device.position(),
            target,
            r#type: device.kind.word(),
            board_name: known(&device.board_name),
            vendor: known(&device.vendor),
            platform: known(&device.platform.name),
            version: known(&device.version),
            driver: known(&device.driver_version),
            opencl: device.opencl.map(|version| version.to_string()),
            memory: device.memory,
            units: device.units,
            uuid: device.uuid.map(|uuid| uuid.to_string()),
            pci: device.pci.map(|address| format!("{address:#}")),
            available: device.available,
            duplicate_of: kept_instead.map(Device::position),
            reason: None,
        }
    }
}

#[derive(Serialize)]
pub struct ProblemJson<'a> {
    icd: Option<String>,
    library: Option<String>,
    message: &'a str,
    failed: bool,
}

pub fn problems(problems: &[Problem]) -> Vec<ProblemJson<'_>> {
    let text = |name: &std::ffi::OsString| name.to_string_lossy().into_owned();
    let each = problems.iter().map(|problem| ProblemJson {
        icd: problem.origin.as_ref().filter(|origin| is_icd(origin.as_ref())).map(text),
        library: problem.library.as_ref().map(text),
        message: &problem.what,
        failed: problem.is_failure,
    });
    each.collect()
}

pub fn print(value: &impl Serialize) -> Result<(), Failure> {
    let json = serde_json::to_string_pretty(value).expect("plain data is valid JSON");
    let mut safe = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        // JSON requires escapes only below a space.
        if character > ' ' && acts_on_a_terminal(character) {
            safe += &format!("\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe.push('\n');
    super::print(safe.as_bytes())
}
