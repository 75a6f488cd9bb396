//! `opencl-target run`.

use std::ffi::OsString;

use opencl_target::device::Device;
use opencl_target::printable::{brief, joined};

use super::choose::{Launch, choose};
use super::proxy_file::proxy_file;
use super::settings::{MANAGED, saved_name};
use crate::claims::claim;
use crate::cli::Steering;
use crate::failure::Failure;
use crate::linux::{exec, keep_until_we_end, set_variable};
use crate::output::tell;

pub fn run(steering: &Steering, verbose: bool, program: &[OsString]) -> Result<(), Failure> {
    let name = brief(program[0].as_encoded_bytes());

    // 1. Ask the drivers, and choose.
    let mut launch = choose(steering, Some(&program[0]))?;
    let proxy = proxy_file()?;

    // 2. For `index=free`, narrow the matches to those that we can claim.
    let mut claims = Vec::new();
    let Launch { prober, probed, selection, .. } = &mut launch;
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
    }

    // 3. Hand the claim, and the probe that keeps a driver warm, to the keeper.
    let chosen = launch.chosen(steering.presented_type)?;
    keep_until_we_end(claims, launch.prober.keep_warm(&chosen)?)
        .map_err(|error| Failure::System("start the process that holds the device", error))?;

    // 4. Become the program.
    if verbose {
        tell(format_args!(
            "running {name} on {}",
            joined(launch.devices().map(log_entry), " and ")
        ));
    }
    for (variable, value) in launch.settings(&proxy, &chosen) {
        set_variable(variable, value.as_deref());
    }
    // An `env` inside the program must not be able to undo its way out of this choice.
    MANAGED.iter().for_each(|variable| set_variable(&saved_name(variable), None));
    Err(Failure::Program(name, exec(program)))
}

/// It gives no position, since the loader may not have been asked for its order.
fn log_entry(device: &Device) -> String {
    let uuid = device.uuid.map(|uuid| format!("uuid={uuid}"));
    format!("{} {}", device.describe(), uuid.or(device.identify()).unwrap_or_default())
}
