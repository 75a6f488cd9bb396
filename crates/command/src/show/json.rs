//! The JSON forms of devices and problems. What a driver does not answer is `null`.

use opencl_target_core::device::{Device, Problem};
use opencl_target_core::printable::acts_on_a_terminal;
use serde::Serialize;

use super::row::Row;
use crate::failure::Failure;
use crate::holder::Holder;

#[derive(Serialize)]
pub struct DeviceJson<'a> {
    name: &'a str,
    position: String,
    target: &'a str,
    id: Option<String>,
    r#type: &'static str,
    board_name: Option<&'a str>,
    vendor: Option<&'a str>,
    platform: Option<&'a str>,
    version: Option<&'a str>,
    driver: Option<&'a str>,
    opencl: Option<String>,
    memory: Option<u64>,
    units: Option<u32>,
    gflops: Option<u32>,
    uuid: Option<String>,
    pci: Option<String>,
    available: bool,
    claimed: bool,
    claimed_by: Option<&'a Holder>,
    duplicate_of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl<'a> DeviceJson<'a> {
    pub fn new(Row { device, label, kept_instead, holder }: &'a Row) -> Self {
        Self {
            name: device.reported.name.as_str(),
            position: device.position(),
            target: label,
            id: device.identify(),
            r#type: device.kind.word(),
            board_name: device.reported.board_name.known(),
            vendor: device.reported.vendor_name.known(),
            platform: device.platform.name.known(),
            version: device.reported.version.known(),
            driver: device.reported.driver_version.known(),
            opencl: device.opencl.map(|version| version.to_string()),
            memory: device.reported.memory,
            units: device.reported.units,
            gflops: device.gflops,
            uuid: device.reported.uuid.map(|uuid| uuid.to_string()),
            pci: device.reported.pci.map(|address| format!("{address:#}")),
            available: device.reported.available,
            claimed: holder.is_some(),
            claimed_by: holder.as_ref(),
            duplicate_of: kept_instead.map(Device::position),
            reason: None,
        }
    }

    pub fn because(self, reason: String) -> Self {
        Self { reason: Some(reason), ..self }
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
        icd: problem.driver.as_ref().and_then(|driver| driver.icd_file.as_ref()).map(text),
        library: problem.driver.as_ref().map(|it| text(&it.library)).filter(|it| !it.is_empty()),
        message: &problem.message,
        failed: problem.may_hide_a_device(),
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
    crate::output::print(safe.as_bytes())
}
