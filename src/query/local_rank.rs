//! The process's rank among those that a launcher started on this node.

use super::error::BadTarget;
use super::values::whole_number;
use crate::os;
use crate::printable::brief;

/// Innermost launcher first: torchrun may run under mpirun, and mpirun under Slurm. Flux sets
/// its variable itself, while the MPI launcher that started Flux leaves its own behind.
const VARIABLES: [&str; 9] = [
    "LOCAL_RANK",
    "FLUX_TASK_LOCAL_ID",
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID",
    "JSM_NAMESPACE_LOCAL_RANK",
    "SLURM_LOCALID",
    "SLURM_STEP_ID",
];
/// Slurm numbers a batch script and an interactive shell from here up, and gives both rank 0.
const FIRST_SPECIAL_STEP: u64 = 0xffff_fff0;

/// `None` outside a launcher.
pub fn local_rank() -> Result<Option<u64>, BadTarget> {
    os::with_variables(&VARIABLES, |values| from_values(values.each_ref().map(|value| &**value)))
}

fn from_values(values: [&[u8]; VARIABLES.len()]) -> Result<Option<u64>, BadTarget> {
    let number = |value| str::from_utf8(value).ok().and_then(whole_number::<u64>);
    let [ranks @ .., slurm_rank, step] = values;
    let in_a_step = number(step).is_some_and(|step| step < FIRST_SPECIAL_STEP);
    let ranks = ranks.into_iter().chain(in_a_step.then_some(slurm_rank));
    let Some((value, variable)) = ranks.zip(VARIABLES).find(|(value, _)| !value.is_empty()) else {
        return Ok(None);
    };
    number(value).map(Some).ok_or_else(|| BadTarget::LocalRank { variable, value: brief(value) })
}

#[cfg(test)]
mod tests {
    #[test]
    fn slurms_rank_counts_only_in_a_real_step() {
        for (step, rank) in [
            ("0", Some(3)),
            ("4294967279", Some(3)),
            ("4294967290", None),
            ("-5", None),
            ("batch", None),
            ("", None),
        ] {
            let values = ["", "", "", "", "", "", "", "3", step].map(str::as_bytes);
            assert_eq!(super::from_values(values).unwrap(), rank, "step {step}");
        }
    }
}
