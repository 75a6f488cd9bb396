//! The process's rank among those that a launcher started on this node.

use super::BadTarget;
use super::values::whole_number;
use crate::printable::brief;

/// Innermost launcher first: torchrun may run under mpirun, and mpirun under Slurm.
pub const RANK_VARIABLES: [&str; 7] = [
    "LOCAL_RANK",
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID",
    "FLUX_TASK_LOCAL_ID",
    "SLURM_LOCALID",
];

/// `None` outside a launcher.
pub fn local_rank() -> Result<Option<u64>, BadTarget> {
    let first_set = RANK_VARIABLES.into_iter().find_map(|variable| {
        let value = std::env::var_os(variable).filter(|value| !value.is_empty())?;
        Some((variable, value))
    });
    let Some((variable, value)) = first_set else {
        return Ok(None);
    };
    match value.to_str().and_then(whole_number) {
        Some(rank) => Ok(Some(rank)),
        None => Err(BadTarget::Rank { variable, value: brief(value.as_encoded_bytes()) }),
    }
}
