//! Only Linux has the sockets that claims are made of.

use opencl_target::chosen::JobId;

use crate::claims::Holders;
use crate::cli::RunOptions;
use crate::failure::Failure;
use crate::launch::Launch;
use crate::probe::Probed;

pub fn holders(_: &Probed, _: Option<JobId>) -> Holders {
    Holders::default()
}

pub fn waiting_jobs(_: &Probed) -> usize {
    0
}

/// Nothing is held for the program, so this only ends the probes.
pub fn reserve(launch: &mut Launch, _: &RunOptions) -> Result<(), Failure> {
    launch.prober.drivers.end_probes();
    Ok(())
}
