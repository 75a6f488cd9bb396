//! `opencl-target env`: prints the shell commands that steer every later program of a shell, and
//! that save the old values so that `env --undo` can put them back.

use std::env::var_os;
use std::ffi::OsString;
use std::io::{IsTerminal, stdout};

use opencl_target_core::chosen::Chosen;

use super::choose::choose;
use super::saved::{base, save, saved_name};
use super::settings::{MANAGED, Setting, through_proxy};
use crate::cli::Steering;
use crate::failure::Failure;
use crate::output::print;
use crate::shell::{Shell, assignment, failing_command};
use crate::system::{PROXY_STEM, proxy_files};
use crate::variables::set_variable;

/// With no steering, only undoes an earlier `env`.
pub fn env(steering: Option<Steering>, shell: Shell) -> Result<(), Failure> {
    let current = undo_in_this_process();
    let settings = steering.map_or(Ok(Vec::new()), |steering| {
        let launch = choose(&steering, None)?;
        Ok(launch.settings(&proxy_files()?, &launch.chosen(steering.presented_type)?))
    });
    let script = settings.and_then(|settings| commands(shell, &current, &settings).collect());
    let script: Vec<_> = script.inspect_err(|_| print_no_device(shell, &current))?;
    print(&script.concat())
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

/// Makes our own environment what it would be had no `env` been evaluated, so that a second one
/// can choose any device again.
fn undo_in_this_process() -> [Current; MANAGED.len()] {
    MANAGED.map(|name| {
        let (value, saved) = (var_os(name), var_os(saved_name(name)));
        if let Some(saved) = &saved {
            let base = base(name, value.as_deref(), saved);
            #[allow(unsafe_code)]
            // SAFETY: only probes open drivers.
            unsafe {
                set_variable(name, base.as_deref())
            };
        }
        Current { name, value, is_saved: saved.is_some() }
    })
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
