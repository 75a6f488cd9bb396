//! The first half of `run` and `env`: read the target, check that the choice can be enforced, ask
//! the drivers, and select.

use opencl_target_core::query::{Dialect, Extent, Selection, TARGET_VARIABLE, Target};

use super::ranks;
use super::wrappers::refuse_wrapper;
use crate::cli::{RunOptions, Steering};
use crate::failure::Failure;
use crate::missing;
use crate::output::warn_of_problems;
use crate::probe::{Probed, Prober};
use crate::system::check_can_steer;

pub struct Launch {
    pub prober: Prober,
    pub probed: Probed,
    pub selection: Selection<usize>,
    /// Whether `OPENCL_TARGET` is left for the program to choose with.
    pub keeps_target_variable: bool,
}

/// `run` is `None` for `env`.
pub fn choose(steering: &Steering, run: Option<&RunOptions>) -> Result<Launch, Failure> {
    let program = run.map(|run| run.program[0].as_os_str());
    let variable = std::env::var_os(TARGET_VARIABLE).unwrap_or_default();
    let text = steering.target.as_ref().unwrap_or(&variable).as_encoded_bytes();
    if String::from_utf8_lossy(text).trim_start_matches('\u{feff}').trim().is_empty() {
        let cause = match steering.target {
            Some(_) => "the target is empty, perhaps from an unset variable".into(),
            None => format!("no target was given, and {TARGET_VARIABLE} is empty or not set"),
        };
        return Err(Failure::Usage(format!("{cause}; type=any selects the best device")));
    }
    let dialect = if program.is_some() { Dialect::WithClaims } else { Dialect::Usual };
    let target = Target::read(text, dialect)?;
    let line = run.map_or_else(|| steering.line(""), RunOptions::line);
    if let Some(run) = run {
        refuse_wrapper(&run.program, &line, target.inputs.local_rank.is_some())?;
    }
    ranks::need_a_launcher(&target, &line)?;

    check_can_steer(program)?;
    let mut prober = Prober::new(program)?;
    prober.check_can_steer()?;
    let extent = if steering.all { Extent::All } else { Extent::Counted };
    missing::read_ahead(&mut prober, &target);
    let (probed, selection) = prober.select(&target, extent)?;
    warn_of_problems(&target, probed.inventory(), &selection);
    if selection.devices.is_empty() {
        let missing = missing::explain(&prober, &probed, Some(&target))?;
        return Err(probed.no_match(text, &target, &selection).followed_by(&missing.text()));
    }
    ranks::need_no_env_for_one(&target, &probed, &selection)?;
    missing::warn_if_settled(&prober, &probed, &target, &selection);
    // A variable that we have applied must not be applied again: its index would count twice.
    let has_applied_it = steering.target.is_none() || target.inputs.variable.is_some();
    Ok(Launch { prober, probed, selection, keeps_target_variable: steering.all && !has_applied_it })
}
