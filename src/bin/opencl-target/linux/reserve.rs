//! What a launch holds for as long as its program runs.

use super::claims::claim;
use super::keeper::keep_until_we_end;
use crate::cli::RunOptions;
use crate::failure::Failure;
use crate::launch::Launch;
use crate::output::tell;

/// Narrows the matches of `index=free` to those that we can claim, and ends the probes.
pub fn reserve(launch: &mut Launch, options: &RunOptions) -> Result<(), Failure> {
    let mut claims = Vec::new();
    let Launch { prober, probed, selection, .. } = &mut *launch;
    if let Some(count) = selection.to_claim {
        let before_waiting = || {
            tell(match count {
                1 => "waiting for a free device".into(),
                _ => format!("waiting for {count} free devices"),
            });
            prober.end_probes();
        };
        let claim = claim(probed, &selection.devices, count, before_waiting)
            .map_err(|error| Failure::System("claim a device", error))?;
        (selection.devices, claims) = (claim.devices, claim.sockets);
        probed.jobs.push(std::process::id().into());
    }

    let chosen = launch.chosen(options.steering.presented_type)?;
    keep_until_we_end(claims, launch.prober.keep_warm(&chosen)?)
        .map_err(|error| Failure::System("start the process that holds the device", error))
}
