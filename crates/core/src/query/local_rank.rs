//! The process's rank among those that a launcher started on this node.

use std::ffi::CStr;

use super::error::BadTarget;
use super::values::whole_number;
use crate::os;
use crate::printable::brief;

/// Each launcher's variable for the local rank, with the one for the number of ranks if it has one.
/// The innermost launcher comes first: torchrun may run under mpirun, and mpirun under Slurm. Flux
/// sets its variable itself, while the MPI launcher that started Flux leaves its own behind.
const VARIABLES: [(&CStr, Option<&CStr>); 8] = [
    (c"LOCAL_RANK", Some(c"LOCAL_WORLD_SIZE")),
    (c"FLUX_TASK_LOCAL_ID", Some(c"FLUX_JOB_SIZE")),
    (c"OMPI_COMM_WORLD_LOCAL_RANK", Some(c"OMPI_COMM_WORLD_LOCAL_SIZE")),
    (c"MV2_COMM_WORLD_LOCAL_RANK", Some(c"MV2_COMM_WORLD_LOCAL_SIZE")),
    (c"MPI_LOCALRANKID", Some(c"MPI_LOCALNRANKS")),
    (c"PALS_LOCAL_RANKID", Some(c"PALS_LOCAL_SIZE")),
    (c"JSM_NAMESPACE_LOCAL_RANK", None),
    (SLURM_RANK, Some(c"SLURM_STEP_NUM_TASKS")),
];
/// These show that a launcher started this process, but count its rank across all nodes.
/// Microsoft's MPI and Cray's aprun set nothing better.
const GLOBAL_RANKS: [&CStr; 3] = [c"PMI_RANK", c"PMIX_RANK", c"ALPS_APP_PE"];
const SLURM_RANK: &CStr = c"SLURM_LOCALID";
/// Slurm numbers a batch script and an interactive shell from here up, and gives both rank 0.
const FIRST_SPECIAL_STEP: u64 = 0xffff_fff0;

/// `None` outside a launcher.
pub fn local_rank() -> Result<Option<u64>, BadTarget> {
    for (name, _) in VARIABLES {
        if let Some(rank) = os::with_variable(name, |value| rank_in(name, value))? {
            return Ok(Some(rank));
        }
    }
    // Taking 0 here would put every rank on the first card.
    match GLOBAL_RANKS.into_iter().find(|name| !os::with_variable(name, <[u8]>::is_empty)) {
        Some(name) => Err(BadTarget::NoLocalRank { variable: text(name) }),
        None => Ok(None),
    }
}

/// Whether the launcher says that it has started no other rank on this node.
pub fn is_the_only_rank() -> bool {
    let gave_the_rank = |&(name, _): &(&'static CStr, _)| {
        os::with_variable(name, |value| matches!(rank_in(name, value), Ok(Some(_))))
    };
    let size = VARIABLES.into_iter().find(gave_the_rank).and_then(|(_, size)| size);
    size.is_some_and(|size| os::with_variable(size, number) == Some(1))
}

fn text(name: &'static CStr) -> &'static str {
    name.to_str().expect("the names are ASCII")
}

fn rank_in(name: &'static CStr, value: &[u8]) -> Result<Option<u64>, BadTarget> {
    if value.is_empty()
        || (name == SLURM_RANK && !os::with_variable(c"SLURM_STEP_ID", is_real_step))
    {
        return Ok(None);
    }
    number(value)
        .map(Some)
        .ok_or_else(|| BadTarget::LocalRank { variable: text(name), value: brief(value) })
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
