//! Lets a process that has outlived its job claim any of the machine's cards again.
//!
//! Such a process still has the job's variables, which show it only the job's old cards. So a job
//! saves what those variables were before it, and `index=free` goes back to that.

use std::env::var_os;
use std::ffi::OsString;

use opencl_target_core::chosen::{CHOSEN_VARIABLE, Chosen};
use opencl_target_core::claim::join;

use super::saved::{base, save, saved_before, set_own_variable};
use super::settings::{MANAGED, Setting};

/// `depth` is the number of jobs around the one that saves `name`.
fn saved_name(depth: usize, name: &str) -> String {
    format!("OPENCL_TARGET_JOB_{depth}_{name}")
}

/// A job's sockets can be seen only in its own network namespace. From a sandbox with another one,
/// a job that is running looks as if it had ended, and its choice must not be undone there.
fn network() -> Option<OsString> {
    std::fs::read_link("/proc/self/ns/net").ok().map(OsString::from)
}

/// Call this before the `settings` of the innermost job of `chosen` are applied.
pub fn save_variables(chosen: &Chosen, settings: &[Setting]) {
    let depth = chosen.jobs.len() - 1;
    set_own_variable(&saved_name(depth, "NETWORK"), network().as_deref());
    for name in MANAGED {
        let changes = settings.iter().find(|(it, given)| *it == name && *given != var_os(name));
        let saved = changes.map(|(_, given)| save(var_os(name).as_deref(), given.as_deref()));
        set_own_variable(&saved_name(depth, name), saved.as_deref());
    }
}

/// Undoes, in this process, the settings of each job around it that has ended.
pub fn leave_ended_jobs() {
    let chosen = var_os(CHOSEN_VARIABLE).and_then(|it| Chosen::parse(it.as_encoded_bytes()));
    let mut live_jobs = chosen.map(|chosen| chosen.jobs).unwrap_or_default();
    let all_jobs = live_jobs.len();
    // An error comes up again, and is reported, when this launch joins its job.
    let _ = join(&mut live_jobs);
    for depth in (live_jobs.len()..all_jobs).rev() {
        if network().is_none() || network() != var_os(saved_name(depth, "NETWORK")) {
            return;
        }
        for name in MANAGED {
            let Some(saved) = var_os(saved_name(depth, name)) else { continue };
            // A later `run` may have narrowed the job's choice, and that ends with the job too.
            let before = match name {
                CHOSEN_VARIABLE => saved_before(&saved),
                _ => base(name, var_os(name).as_deref(), &saved),
            };
            set_own_variable(name, before.as_deref());
            set_own_variable(&saved_name(depth, name), None);
        }
    }
}
