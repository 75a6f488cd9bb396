//! `opencl-target list`.

use std::ffi::OsStr;

use anstyle::{AnsiColor, Style};
use opencl_target::device::{Device, Kind};
use opencl_target::printable::brief;
use opencl_target::query::{NO_DRIVER_ADVICE, Target};
use opencl_target::select::Extent;
use serde::Serialize;

use super::catalogue::Catalogue;
use super::json::{self, DeviceJson, ProblemJson};
use super::table::{self, Cell, Fit};
use crate::environment::Environment;
use crate::failure::Failure;
use crate::survey::{Purpose, Survey, Surveyor};

const WIDTH_WITHOUT_A_TERMINAL: usize = 100;
const COLUMNS: [(&str, Fit); 7] = [
    ("#", Fit::Left),
    ("TYPE", Fit::Left),
    ("NAME", Fit::Cut),
    ("PLATFORM", Fit::Cut),
    ("OPENCL", Fit::Right),
    ("MEMORY", Fit::Right),
    ("TARGET", Fit::Left),
];

const PLAIN: Style = Style::new();
const FAINT: Style = Style::new().dimmed();

#[derive(Serialize)]
struct ListJson<'a> {
    devices: Vec<DeviceJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
}

pub fn list(text: Option<&OsStr>, as_json: bool) -> Result<(), Failure> {
    let text = text.map(OsStr::as_encoded_bytes);
    let target = text.map(Target::read).transpose()?;
    let mut survey = Survey::from(Surveyor::new(&Environment::current(), Purpose::Show)?.report()?);
    let places = match &target {
        Some(target) => survey.choose(target, Extent::All).devices,
        None => survey.inventory.places_where(|_| true),
    };

    let catalogue = Catalogue::new(&survey.inventory);
    if as_json {
        let devices = places.iter().map(|&place| catalogue.json(place)).collect();
        json::print(&ListJson { devices, problems: json::problems(&survey.problems) })?;
    } else {
        let parts = [device_table(&catalogue, &places), footnotes(&survey, &catalogue, &places)];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        super::print_styled(&parts.join("\n"))?;
    }
    match text.zip(target) {
        _ if !places.is_empty() => Ok(()),
        Some((text, target)) => Err(survey.no_match(text, &target)),
        None => {
            Err(survey.nothing_found(format!("no OpenCL device was found.\n{NO_DRIVER_ADVICE}")))
        }
    }
}

fn device_table(catalogue: &Catalogue, places: &[usize]) -> String {
    if places.is_empty() {
        return String::new();
    }
    let width = terminal_size::terminal_size_of(std::io::stdout())
        .map_or(WIDTH_WITHOUT_A_TERMINAL, |(width, _)| width.0.into());
    let mut rows = vec![COLUMNS.map(|(title, _)| Cell(title.into(), Style::new().bold()))];
    rows.extend(places.iter().map(|&place| row(catalogue, place)));
    if table::full_width(&rows) > width {
        for [_, _, Cell(name, _), Cell(platform, _), ..] in &mut rows {
            (*name, *platform) = (abridged(name), abridged(platform));
        }
    }
    table::render(COLUMNS.map(|(_, fit)| fit), &rows, width)
}

fn row(catalogue: &Catalogue, place: usize) -> [Cell; COLUMNS.len()] {
    let device = &catalogue.devices[place];
    let is_skipped = !device.available || catalogue.kept_instead[place].is_some();
    let cell = |text: String, style| Cell(text, if is_skipped { FAINT } else { style });
    let known = |text: Option<String>| cell(text.unwrap_or_else(|| "-".into()), PLAIN);
    [
        cell(device.position(), FAINT),
        cell(device.kind.word().into(), colour(device).on_default()),
        cell(brief(device.title()), PLAIN),
        cell(brief(device.platform.name.as_str()), PLAIN),
        known(device.opencl.map(|version| version.to_string())),
        known(device.memory_size()),
        cell(catalogue.labels[place].clone(), AnsiColor::Cyan.on_default()),
    ]
}

fn colour(device: &Device) -> AnsiColor {
    match device.kind {
        Kind::DiscreteGpu | Kind::IntegratedGpu => AnsiColor::Green,
        Kind::Cpu => AnsiColor::BrightBlue,
        Kind::Accelerator | Kind::Custom => AnsiColor::Magenta,
        Kind::Emulator | Kind::Unknown => AnsiColor::Yellow,
    }
}

/// Drops what tells the reader nothing, before anything is cut.
fn abridged(name: &str) -> String {
    let shorter = [
        ("(R)", ""),
        ("(TM)", ""),
        ("Portable Computing Language", "PoCL"),
        ("Accelerated Parallel Processing", "APP"),
    ];
    shorter.into_iter().fold(name.to_owned(), |name, (long, short)| name.replace(long, short))
}

fn footnotes(survey: &Survey, catalogue: &Catalogue, places: &[usize]) -> String {
    let skipped = places.iter().filter_map(|&place| {
        let device = &catalogue.devices[place];
        let why = match catalogue.kept_instead[place] {
            Some(kept) => format!("is a duplicate: the same card as {}", kept.position()),
            None if !device.available => "is unavailable".to_owned(),
            None => return None,
        };
        Some(format!("{FAINT}{} {why}{FAINT:#}\n", device.position()))
    });
    let problems = survey.problems.iter().map(|problem| {
        let style = if problem.is_failure { AnsiColor::BrightRed.on_default() } else { FAINT };
        format!("{style}{problem}{style:#}\n")
    });
    skipped.chain(problems).collect()
}
