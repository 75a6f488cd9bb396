//! `opencl-target which`: the device that a target selects, and for every other device the reason
//! that it was not selected.

use std::ffi::{OsStr, OsString};

use anstyle::Style;
use opencl_target_core::device::Severity;
use opencl_target_core::query::{BEST, Dialect, Extent, TARGET_VARIABLE, Target, reasons};
use serde::Serialize;

use super::json::{self, DeviceJson, ProblemJson};
use super::row::{narrow_to_free, rivals, rows};
use crate::failure::Failure;
use crate::missing;
use crate::output::{print_styled, tell, warn_of_problems};
use crate::probe::Prober;

const STRONG: Style = Style::new().bold();

#[derive(Serialize)]
struct WhichJson<'a> {
    target: String,
    device: Option<DeviceJson<'a>>,
    /// All that were chosen, which `count` makes more than one.
    devices: Vec<DeviceJson<'a>>,
    /// Only when no target was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    first: Option<DeviceJson<'a>>,
    others: Vec<DeviceJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
}

pub fn which(text: Option<OsString>, as_json: bool) -> Result<(), Failure> {
    let given = text.or(std::env::var_os(TARGET_VARIABLE).filter(|value| !value.is_empty()));
    let text = given.as_deref().map_or(BEST.as_bytes(), OsStr::as_encoded_bytes);
    let target = Target::read(text, Dialect::WithClaims)?;
    let mut prober = Prober::as_programs_see()?;
    let probed = prober.everything()?;
    let inventory = probed.inventory();
    let mut selection = target.select(inventory, Extent::Counted)?;
    let rivals = rivals(&probed);
    if narrow_to_free(&mut selection, &rivals) {
        tell("too few matches are free, so a job would wait");
    }
    // With no target, the original functions take the first device and the others the best.
    let first = match given {
        Some(_) => None,
        None => {
            Target::read(b"", Dialect::Original)?.select(inventory, Extent::First)?.devices.pop()
        }
    };
    let others = reasons(&target, inventory, &selection).into_iter().enumerate();
    let others = others.filter_map(|(index, reason)| Some((index, reason?)));

    if as_json {
        let rows = rows(&probed, &rivals);
        let json = |&index: &usize| DeviceJson::new(&rows[index]);
        let problems = selection.all_problems(inventory.problems());
        json::print(&WhichJson {
            target: String::from_utf8_lossy(text).into_owned(),
            device: selection.devices.first().map(json),
            devices: selection.devices.iter().map(json).collect(),
            first: first.as_ref().map(json),
            others: others.map(|(index, reason)| json(&index).because(reason)).collect(),
            problems: json::problems(&problems),
        })?;
    } else {
        // With no match, the explanation has these notes.
        let notes = inventory.problems().iter().filter(|it| it.severity == Severity::Note);
        notes.filter(|_| !selection.devices.is_empty()).for_each(tell);
        warn_of_problems(&target, inventory, &selection);
        let devices = inventory.devices();
        let headline = |&index: &usize| {
            let device = &devices[index];
            format!("{STRONG}{} {}{STRONG:#}\n", device.position(), device.describe())
        };
        let mut out = String::new();
        if let Some(first) = &first {
            out += "The first device, which opencl_target_env selects without a target:\n";
            out += &headline(first);
        }
        if !selection.devices.is_empty() {
            if given.is_none() {
                out += "\nThe best device, which opencl_target_find selects without a target:\n";
            }
            out.extend(selection.devices.iter().map(headline));
            out.extend(
                others.map(|(index, reason)| format!("  {}: {reason}\n", devices[index].mention())),
            );
        }
        print_styled(&out)?;
    }
    if selection.devices.is_empty() {
        let missing = missing::explain(&prober, &probed, Some(&target))?;
        return Err(probed.no_match(text, &target, &selection).followed_by(&missing.text()));
    }
    missing::warn_if_settled(&prober, &probed, &target, &selection);
    Ok(())
}
