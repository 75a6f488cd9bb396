//! `run` and `env`: choose, find settings that enforce the choice, and prove that they do.

mod cache;
mod entry;
mod fingerprint;
mod folder;
mod plan;
mod private;
mod shell;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use opencl_target::printable::brief;
use opencl_target::query::{TARGET_VARIABLE, Target, VISIBLE_VARIABLE};
use opencl_target::select::Extent;

use crate::environment::{Environment, Setting};
use crate::failure::Failure;
use crate::survey::{Purpose, Survey, Surveyor};
use crate::{os, show};
use cache::Cache;
use plan::Plan;

pub fn run(target: &OsStr, all: bool, program: &[OsString]) -> Result<(), Failure> {
    let current = Environment::current();
    let mut environment = current.with(&settings(&current, target, all)?);
    // An `env` inside the program must not be able to undo its way out of this choice.
    shell::forget_saved(&mut environment);
    let error = os::exec(program, &environment);
    Err(Failure::Program(brief(program[0].as_bytes()), error))
}

/// With no target, only undoes an earlier `env`.
pub fn env(target: Option<&OsStr>, all: bool) -> Result<(), Failure> {
    let current = Environment::current();
    let original = shell::before_env(&current);
    let settings = match target {
        Some(target) => settings(&original, target, all)?,
        None => Vec::new(),
    };
    show::print(&shell::commands(&current, &original, &settings))
}

fn settings(environment: &Environment, text: &OsStr, all: bool) -> Result<Vec<Setting>, Failure> {
    let target = Target::read(text.as_bytes())?;
    if matches!(&target, Target::Query(query) if query.uses_rank() && query.rank.is_none()) {
        let text = shlex::try_quote(&brief(text.as_bytes())).unwrap_or_default().into_owned();
        return Err(Failure::Usage(format!(
            "index=rank needs a launcher to give this process a rank; otherwise every rank \
             would get the same device.\nPut the launcher first: mpirun opencl-target run {text} -- PROGRAM"
        )));
    }
    let extent = if all { Extent::All } else { Extent::First };
    let mut settings = enforce(environment, text, &target, extent)?;
    if !all {
        settings.push((TARGET_VARIABLE, None));
    }
    Ok(settings)
}

fn enforce(
    environment: &Environment,
    text: &OsStr,
    target: &Target,
    extent: Extent,
) -> Result<Vec<Setting>, Failure> {
    let surveyor = Surveyor::new(environment, Purpose::Launch)?;
    let mut cache = Cache::open(environment);

    if let Some(report) = cache.recall() {
        let mut survey = Survey::from(report);
        let choice = survey.choose(target, extent);
        // What is missing from memory may be there by now: only a first choice is trusted.
        if !choice.devices.is_empty()
            && choice.alternative == 0
            && let Ok(plan) = Plan::new(&survey, &choice.devices)
            && let Ok(settings) = plan.prove(environment, &surveyor, &mut cache)
        {
            return Ok(settings);
        }
    }

    let report = surveyor.report()?;
    cache.remember(&report);
    let mut survey = Survey::from(report);
    let choice = survey.choose(target, extent);
    survey.warn_of_failures();
    if choice.devices.is_empty() {
        if environment.exactly(VISIBLE_VARIABLE).is_some() {
            show::tell(format_args!(
                "{VISIBLE_VARIABLE}, which run and env set, limits the devices here"
            ));
        }
        return Err(survey.no_match(text.as_bytes(), target));
    }
    Plan::new(&survey, &choice.devices)?.prove(environment, &surveyor, &mut cache)
}
