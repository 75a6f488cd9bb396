//! Refuses an `index=rank` that would put several ranks on one card by a slip.

use opencl_target_core::query::{Extent, Selection, Target, is_the_only_rank};

use super::saved::{is_steered_by_env, without_env};
use crate::failure::Failure;
use crate::probe::{Probed, Prober};
use crate::shell::Shell;

/// `run` is how the line should start once a launcher has been put before it.
pub fn need_a_launcher(target: &Target, run: &str) -> Result<(), Failure> {
    if target.inputs.local_rank != Some(None) {
        return Ok(());
    }
    Err(Failure::Usage(format!(
        "index=rank needs a launcher to give this process a rank; otherwise every rank would get \
         the same device.\nPut mpirun or srun first: mpirun {run} -- PROGRAM"
    )))
}

/// A launcher carries a shell's variables to every rank, and with them an earlier `env`'s choice of
/// one device. Only in that rare case are the drivers asked again, for what is there without it.
pub fn need_no_env_for_one(
    target: &Target,
    probed: &Probed,
    selection: &Selection<usize>,
) -> Result<(), Failure> {
    let is_suspect = selection.ranks_apart.is_some()
        && probed.inventory().devices().len() == 1
        && is_steered_by_env()
        && !is_the_only_rank();
    if !is_suspect {
        return Ok(());
    }
    let (_, unsteered) = without_env(|| Prober::new(None)?.select(target, Extent::Counted))?;
    match unsteered.ranks_apart {
        Some(count @ 2..) => Err(Failure::Usage(format!(
            "every rank would get the one device that `opencl-target env` chose, though {count} \
             match. Undo that before you start the launcher:\n  {}",
            Shell::in_use().line_for_env("--undo")
        ))),
        _ => Ok(()),
    }
}
