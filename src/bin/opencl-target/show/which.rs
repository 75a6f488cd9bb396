//! `opencl-target which`.

use std::ffi::{OsStr, OsString};

use anstyle::Style;
use opencl_target::query::{BEST, TARGET_VARIABLE, Target, reasons};
use opencl_target::select::Extent;
use serde::Serialize;

use super::catalogue::Catalogue;
use super::json::{self, DeviceJson, ProblemJson};
use crate::environment::Environment;
use crate::failure::Failure;
use crate::survey::{Purpose, Survey, Surveyor};

const STRONG: Style = Style::new().bold();

#[derive(Serialize)]
struct WhichJson<'a> {
    target: String,
    device: Option<DeviceJson<'a>>,
    /// Only when no target was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    first: Option<DeviceJson<'a>>,
    others: Vec<DeviceJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
}

pub fn which(text: Option<OsString>, as_json: bool) -> Result<(), Failure> {
    let environment = Environment::current();
    let given = text.as_deref().or(environment.get(TARGET_VARIABLE)).map(OsStr::as_encoded_bytes);
    let text = given.unwrap_or(BEST.as_bytes());
    let target = Target::read(text)?;
    let mut survey = Survey::from(Surveyor::new(&environment, Purpose::Show)?.report()?);
    let chosen = survey.choose(&target, Extent::First).devices.pop();
    // With no target, the original functions take the first device and the others the best.
    let first = match given {
        Some(_) => None,
        None => survey.choose(&Target::read(b"")?, Extent::First).devices.pop(),
    };
    let others = reasons(&target, &survey.inventory).into_iter().enumerate();
    let others = others.filter_map(|(place, reason)| Some((place, reason?)));

    if as_json {
        let catalogue = Catalogue::new(&survey.inventory);
        let with_reason = |(place, reason)| {
            let mut device = catalogue.json(place);
            device.reason = Some(reason);
            device
        };
        json::print(&WhichJson {
            target: String::from_utf8_lossy(text).into_owned(),
            device: chosen.map(|place| catalogue.json(place)),
            first: first.map(|place| catalogue.json(place)),
            others: others.map(with_reason).collect(),
            problems: json::problems(&survey.problems),
        })?;
    } else {
        survey.warn_of_failures();
        let devices = survey.inventory.devices();
        let headline = |place: usize| {
            format!(
                "{STRONG}{} {}{STRONG:#}\n",
                devices[place].position(),
                devices[place].describe()
            )
        };
        let mut out = String::new();
        if let Some(first) = first {
            out += "The first device, which opencl_target_env selects without a target:\n";
            out += &headline(first);
        }
        if let Some(chosen) = chosen {
            if given.is_none() {
                out += "\nThe best device, which opencl_target_find selects without a target:\n";
            }
            out += &headline(chosen);
            out.extend(
                others.map(|(place, reason)| format!("  {}: {reason}\n", devices[place].mention())),
            );
        }
        super::print_styled(&out)?;
    }
    chosen.map(drop).ok_or_else(|| survey.no_match(text, &target))
}
