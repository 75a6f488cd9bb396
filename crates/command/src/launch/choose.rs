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

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only a queue selects again"))]
pub struct Launch {
    /// The target, as it was typed and as it was read.
    text: &'static [u8],
    pub target: Target<'static>,
    pub extent: Extent,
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
    let text: &[u8] = steering.target.clone().unwrap_or(variable).into_encoded_bytes().leak();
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
    #[cfg(target_os = "linux")]
    if target.claims() {
        super::ended_job::leave_ended_jobs();
    }
    let mut prober = Prober::new(program)?;
    prober.check_can_steer()?;
    let extent = if steering.all { Extent::All } else { Extent::Counted };
    missing::read_ahead(&mut prober, &target);
    let (probed, selection) = select(&mut prober, text, &target, extent)?;
    // A variable that we have applied must not be applied again: its index would count twice.
    let has_applied_it = steering.target.is_none() || target.inputs.variable.is_some();
    let keeps_target_variable = steering.all && !has_applied_it;
    Ok(Launch { text, target, extent, prober, probed, selection, keeps_target_variable })
}

impl Launch {
    /// Selects from what the drivers have answered last.
    #[cfg(target_os = "linux")]
    pub fn select_again(&mut self) -> Result<(), Failure> {
        (self.probed, self.selection) =
            select(&mut self.prober, self.text, &self.target, self.extent)?;
        Ok(())
    }
}

/// Selects at least one device, or says why there is none.
fn select(
    prober: &mut Prober,
    text: &[u8],
    target: &Target,
    extent: Extent,
) -> Result<(Probed, Selection<usize>), Failure> {
    let (probed, selection) = prober.select(target, extent)?;
    warn_of_problems(target, probed.inventory(), &selection);
    if selection.devices.is_empty() {
        let missing = missing::explain(prober, &probed, Some(target))?;
        return Err(probed.no_match(text, target, &selection).followed_by(&missing.text()));
    }
    ranks::need_no_env_for_one(target, &probed, &selection)?;
    missing::warn_if_settled(prober, &probed, target, &selection);
    Ok((probed, selection))
}
