//! The process's rank among those that a launcher started on this node.

use std::ffi::CStr;

use super::error::BadTarget;
use super::values::whole_number;
use crate::os;
use crate::printable::brief;

/// Innermost launcher first: torchrun may run under mpirun, and mpirun under Slurm. Flux sets
/// its variable itself, while the MPI launcher that started Flux leaves its own behind.
const VARIABLES: [&CStr; 8] = [
    c"LOCAL_RANK",
    c"FLUX_TASK_LOCAL_ID",
    c"OMPI_COMM_WORLD_LOCAL_RANK",
    c"MV2_COMM_WORLD_LOCAL_RANK",
    c"MPI_LOCALRANKID",
    c"PALS_LOCAL_RANKID",
    c"JSM_NAMESPACE_LOCAL_RANK",
    SLURM_RANK,
];
const SLURM_RANK: &CStr = c"SLURM_LOCALID";
/// Slurm numbers a batch script and an interactive shell from here up, and gives both rank 0.
const FIRST_SPECIAL_STEP: u64 = 0xffff_fff0;

/// `None` outside a launcher.
pub fn local_rank() -> Result<Option<u64>, BadTarget> {
    for name in VARIABLES {
        if let Some(rank) = os::with_variable(name, |value| rank_in(name, value))? {
            return Ok(Some(rank));
        }
    }
    Ok(None)
}

fn rank_in(name: &'static CStr, value: &[u8]) -> Result<Option<u64>, BadTarget> {
    if value.is_empty()
        || (name == SLURM_RANK && !os::with_variable(c"SLURM_STEP_ID", is_real_step))
    {
        return Ok(None);
    }
    number(value).map(Some).ok_or_else(|| BadTarget::LocalRank {
        variable: name.to_str().expect("the names are ASCII"),
        value: brief(value),
    })
}

fn is_real_step(step: &[u8]) -> bool {
    number(step).is_some_and(|step| step < FIRST_SPECIAL_STEP)
}

fn number(value: &[u8]) -> Option<u64> {
    whole_number(str::from_utf8(value).ok()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_batch_script_and_an_interactive_shell_are_no_real_steps() {
        for step in ["0", "4294967279"] {
            assert!(super::is_real_step(step.as_bytes()), "{step}");
        }
        for step in ["4294967290", "-5", "batch", ""] {
            assert!(!super::is_real_step(step.as_bytes()), "{step}");
        }
    }
}
