//! `opencl-target env`: prints the shell commands that steer every later program of a shell, and
//! that save the old values so that `env --undo` can put them back.

use std::env::var_os;
use std::ffi::OsString;
use std::io::{IsTerminal, stdout};

use opencl_target_core::chosen::Chosen;

use super::choose::choose;
use super::saved::{save, saved_name, undo_env_in_this_process};
use super::settings::{MANAGED, Setting, through_proxy};
use super::switches;
use crate::cli::Steering;
use crate::failure::Failure;
use crate::output::print;
use crate::shell::{Shell, assignment, failing_command};
use crate::system::{PROXY_STEM, proxy_files};

/// With no steering, only undoes an earlier `env`.
pub fn env(steering: Option<Steering>, shell: Shell) -> Result<(), Failure> {
    let current = undo_in_this_process();
    let script = || {
        let Some(steering) = steering else {
            return Ok([script_for(shell, &current, &[])?, switches::undo(shell)?].concat());
        };
        let launch = choose(&steering, None)?;
        let settings = launch.settings(&proxy_files()?, &launch.chosen(steering.presented_type)?);
        let families: Vec<_> = launch.devices().map(|device| device.platform.family).collect();
        Ok([script_for(shell, &current, &settings)?, switches::export(shell, &families)?].concat())
    };
    print(&script().inspect_err(|_: &Failure| print_no_device(shell, &current))?)
}

fn script_for(shell: Shell, current: &[Current], settings: &[Setting]) -> Result<Vec<u8>, Failure> {
    Ok(commands(shell, current, settings).collect::<Result<Vec<_>, _>>()?.concat())
}

/// For a command line that did not parse.
pub fn fail_env(shell: Shell) {
    print_no_device(shell, &undo_in_this_process());
}

/// A script that evaluates our output without looking at our status must not go on unsteered.
fn print_no_device(shell: Shell, current: &[Current]) {
    if !stdout().is_terminal() {
        let proxy =
            proxy_files().unwrap_or_else(|_| vec![format!("/nonexistent/{PROXY_STEM}.so").into()]);
        let settings = through_proxy(&proxy, &Chosen::default());
        let script: Vec<_> = commands(shell, current, &settings).flatten().collect();
        let _ = print(&[&script.concat()[..], failing_command(shell)].concat());
    }
}

/// One of the variables that a launch may change, as the shell has it now.
struct Current {
    name: &'static str,
    value: Option<OsString>,
    is_saved: bool,
}

/// Notes what the shell has now, and then undoes any earlier `env` in our own environment, so that
/// a second one can choose any device again.
fn undo_in_this_process() -> [Current; MANAGED.len()] {
    let current = MANAGED.map(|name| Current {
        name,
        value: var_os(name),
        is_saved: var_os(saved_name(name)).is_some(),
    });
    undo_env_in_this_process();
    current
}

/// The commands that turn `current` into our own environment with `settings` applied.
fn commands(
    shell: Shell,
    current: &[Current],
    settings: &[Setting],
) -> impl Iterator<Item = Result<Vec<u8>, Failure>> {
    current.iter().flat_map(move |variable| {
        let setting = settings.iter().find(|(name, _)| *name == variable.name);
        let changes = variable.changes(setting.map(|(_, wanted)| wanted)).into_iter();
        changes.map(move |(name, value)| assignment(shell, &name, value.as_deref()))
    })
}

impl Current {
    /// The variables that the shell must set, or with `None` unset, for this one. It gets its
    /// `setting` if it has one, and otherwise its value from before any `env`. Its saved copy is
    /// updated to match, so that the change can be undone.
    fn changes(&self, setting: Option<&Option<OsString>>) -> Vec<(String, Option<OsString>)> {
        let original = var_os(self.name);
        let wanted = setting.unwrap_or(&original);
        let mut changes = Vec::new();
        if setting.is_some() || *wanted != self.value {
            changes.push((self.name.into(), wanted.clone()));
        }
        let saved = (*wanted != original).then(|| save(original.as_deref(), wanted.as_deref()));
        if saved.is_some() || self.is_saved {
            changes.push((saved_name(self.name), saved));
        }
        changes
    }
}
