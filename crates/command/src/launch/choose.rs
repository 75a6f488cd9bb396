//! The first half of `run` and `env`: read the target, check that the choice can be enforced, ask
//! the drivers, and select.

use std::ffi::OsStr;

use opencl_target_core::printable::brief;
use opencl_target_core::query::{Dialect, Extent, Selection, TARGET_VARIABLE, Target};

use crate::cli::Steering;
use crate::failure::Failure;
use crate::missing;
use crate::output::warn_of_problems;
use crate::probe::{Probed, Prober};
use crate::shell::posix_word;
use crate::system::check_can_steer;

pub struct Launch {
    pub prober: Prober,
    pub probed: Probed,
    pub selection: Selection<usize>,
    /// Whether `OPENCL_TARGET` is left for the program to choose with.
    pub keeps_target_variable: bool,
}

/// `program` is `None` for `env`.
pub fn choose(steering: &Steering, program: Option<&OsStr>) -> Result<Launch, Failure> {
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
    if target.inputs.local_rank == Some(None) {
        let text = posix_word(brief(text));
        return Err(Failure::Usage(format!(
            "index=rank needs a launcher to give this process a rank; otherwise every rank would \
             get the same device.\n\
             Put mpirun or srun first: mpirun opencl-target run {text} -- PROGRAM"
        )));
    }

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
    missing::warn_if_settled(&prober, &probed, &target, &selection);
    // A variable that we have applied must not be applied again: its index would count twice.
    let has_applied_it = steering.target.is_none() || target.inputs.variable.is_some();
    Ok(Launch { prober, probed, selection, keeps_target_variable: steering.all && !has_applied_it })
}
