//! `opencl-target list`: a table of devices, each with a target that selects it, and below it
//! whatever may explain a device that is not there.

use std::ffi::OsStr;

use anstyle::{AnsiColor, Style};
use opencl_target_core::device::{Device, Inventory, Kind, PLATFORMS, Platform, Problem};
use opencl_target_core::printable::brief;
use opencl_target_core::query::{Dialect, Extent, Target, VISIBLE_VARIABLE, explain_no_device};
use serde::Serialize;

use super::json::{self, DeviceJson, ProblemJson};
use super::row::{Row, narrow_to_free, rivals, rows};
use super::table::{self, Cell, Fit};
use crate::failure::Failure;
use crate::holder::Waiting;
use crate::missing;
use crate::output::print_styled;
use crate::probe::Prober;
use crate::shell::Shell;
use crate::system::waiters;

const COLUMNS: [(&str, Fit); 8] = [
    ("#", Fit::Left),
    ("TYPE", Fit::Left),
    ("NAME", Fit::Cut),
    ("PLATFORM", Fit::Cut),
    ("OPENCL", Fit::Right),
    ("MEMORY", Fit::Right),
    ("TFLOPS", Fit::Right),
    ("TARGET", Fit::Left),
];

const PLAIN: Style = Style::new();
const FAINT: Style = Style::new().dimmed();

#[derive(Serialize)]
struct ListJson<'a> {
    devices: Vec<DeviceJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
    missing: missing::Report,
    waiting: usize,
    waiters: Vec<Waiting>,
    limited_by: Option<&'a str>,
}

pub fn list(text: Option<&OsStr>, as_json: bool) -> Result<(), Failure> {
    let text = text.map(OsStr::as_encoded_bytes);
    let target = text.map(|text| Target::read(text, Dialect::WithClaims)).transpose()?;
    let mut prober = Prober::as_programs_see()?;
    let probed = prober.everything()?;
    let inventory = probed.inventory();
    let mut selection = target.as_ref().map(|it| it.select(inventory, Extent::All)).transpose()?;
    let rivals = rivals(&probed);
    let waiters: Vec<_> = waiters(&probed.claim_names(), probed.jobs.last().copied()).collect();
    let (rows, mut problems) = (rows(&probed, &rivals), inventory.problems().to_vec());
    let shown: Vec<_> = match &mut selection {
        None => rows.iter().collect(),
        Some(selection) => {
            narrow_to_free(selection, &rivals);
            problems = selection.all_problems(&problems);
            selection.devices.iter().map(|&index| &rows[index]).collect()
        }
    };

    let missing = missing::explain(&prober, &probed, target.as_ref())?;
    let limited_by = probed.limit.as_ref().map(|limit| limit.variable);
    if as_json {
        let devices = shown.iter().copied().map(DeviceJson::new).collect();
        json::print(&ListJson {
            devices,
            problems: json::problems(&problems),
            missing,
            waiting: waiters.len(),
            waiters,
            limited_by,
        })?;
    } else {
        let parts = [
            device_table(inventory, &shown),
            footnotes(&shown, &waiters, &problems),
            missing.text(),
            limit_note(limited_by),
        ];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        print_styled(&parts.join("\n"))?;
    }
    match (text, target, selection) {
        _ if !shown.is_empty() => Ok(()),
        (Some(text), Some(target), Some(it)) => Err(probed.no_match(text, &target, &it)),
        _ => Err(Failure::nothing_found(explain_no_device(inventory), &problems)),
    }
}

fn device_table(inventory: &Inventory, rows: &[&Row]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    // In a pipe nothing is cut, so that grep finds every name.
    let width = terminal_size::terminal_size_of(std::io::stdout())
        .map_or(usize::MAX, |(width, _)| width.0.into());
    let title = |text: &str| Cell { text: text.into(), style: PLAIN.bold(), ..Cell::default() };
    let mut lines = vec![COLUMNS.map(|(text, _)| title(text))];
    lines.extend(rows.iter().map(|row| cells(inventory, row)));
    if table::full_width(&lines) > width {
        for [_, _, name, platform, ..] in &mut lines {
            (name.text, platform.text) = (abridged(&name.text), abridged(&platform.text));
        }
    }
    table::render(COLUMNS.map(|(_, fit)| fit), &lines, width)
}

fn cells(inventory: &Inventory, row: &Row) -> [Cell; COLUMNS.len()] {
    let device = row.device;
    let is_skipped =
        !device.reported.available || device.has_failed() || row.kept_instead.is_some();
    let cell = |text, style| Cell {
        text,
        style: if is_skipped { FAINT } else { style },
        ..Cell::default()
    };
    let known = |text: Option<String>| cell(text.unwrap_or_else(|| "-".into()), PLAIN);
    let suffix = release(inventory, &device.platform).unwrap_or_default();
    [
        cell(device.position(), FAINT),
        cell(device.kind.word().into(), colour(device).on_default()),
        cell(brief(device.title()), PLAIN),
        Cell { suffix, ..cell(brief(device.platform.name.as_str()), PLAIN) },
        known(device.opencl.map(|version| version.to_string())),
        known(device.memory_size()),
        known(device.tflops()),
        cell(row.label.clone(), AnsiColor::Cyan.on_default()),
    ]
}

/// Where several platforms have one name, the word of this one's version that tells it from the
/// others, such as "3679.0".
fn release(inventory: &Inventory, platform: &Platform) -> Option<String> {
    const LONGEST: usize = 16;
    fn words(version: &str) -> impl DoubleEndedIterator<Item = &str> {
        version.split([' ', '(', ')', ',']).filter(|word| !word.is_empty())
    }
    let others = || {
        let namesakes =
            inventory.platforms().iter().filter(|it| it.name.as_str() == platform.name.as_str());
        namesakes.filter(|other| other.version != platform.version)
    };
    let lacks = |other: &Platform, word: &str| !words(&other.version).any(|its| its == word);
    let own = || words(&platform.version);
    others().next()?;
    let word = (own().find(|&word| others().all(|other| lacks(other, word))))
        .or_else(|| own().rfind(|&word| others().any(|other| lacks(other, word))))?;
    Some(format!(" {}", brief(word.chars().take(LONGEST).collect::<String>())))
}

fn colour(device: &Device) -> AnsiColor {
    match device.kind {
        Kind::DiscreteGpu | Kind::IntegratedGpu => AnsiColor::Green,
        Kind::Cpu => AnsiColor::BrightBlue,
        Kind::Accelerator | Kind::Custom => AnsiColor::Magenta,
        _ => AnsiColor::Yellow,
    }
}

/// Drops what tells the reader nothing, before anything is cut.
fn abridged(name: &str) -> String {
    let trademarks = ["(R)", "(TM)", "(tm)"].map(|mark| (mark, ""));
    let platforms = PLATFORMS.iter().map(|platform| (platform.name, platform.short_name));
    let shorter = trademarks.into_iter().chain(platforms);
    shorter.fold(name.to_owned(), |name, (long, short)| name.replace(long, short))
}

fn limit_note(variable: Option<&str>) -> String {
    match variable {
        None => String::new(),
        Some(VISIBLE_VARIABLE) => {
            format!("This list is limited by {VISIBLE_VARIABLE}. Unset it to see every device.\n")
        }
        Some(_) => format!(
            "This list is limited by `opencl-target run` or `env`. To see every device, list outside \
             that run,\nor undo the settings: {}\n",
            Shell::in_use().line_for_env("--undo")
        ),
    }
}

fn footnotes(rows: &[&Row], waiters: &[Waiting], problems: &[Problem]) -> String {
    let remarks = rows.iter().flat_map(|Row { device, kept_instead, holder, .. }| {
        let remarks = [
            kept_instead
                .map(|kept| format!("is a duplicate: the same card as {}", kept.position())),
            (!device.reported.available).then(|| "is unavailable".into()),
            holder.as_ref().map(|holder| format!("is claimed by {holder}")),
        ];
        remarks
            .into_iter()
            .flatten()
            .map(|it| format!("{FAINT}{} {it}{FAINT:#}\n", device.position()))
    });
    let problems = problems.iter().map(|problem| {
        let style = if problem.is_failure() { AnsiColor::BrightRed.on_default() } else { FAINT };
        format!("{style}{problem}{style:#}\n")
    });
    remarks.chain([queue(waiters)]).chain(problems).collect()
}

fn queue(waiters: &[Waiting]) -> String {
    /// A longer queue would push the table off the screen.
    const MOST_NAMED: usize = 10;
    let mut text = match waiters.len() {
        0 => return String::new(),
        1 => "1 job is waiting\n".into(),
        length => format!("{length} jobs are waiting\n"),
    };
    for (place, waiter) in (1..).zip(waiters.iter().take(MOST_NAMED)) {
        text += &format!("{FAINT}{place:>4}. {waiter}{FAINT:#}\n");
    }
    if waiters.len() > MOST_NAMED {
        text += &format!("{FAINT}      `list --json` names them all{FAINT:#}\n");
    }
    text
}
