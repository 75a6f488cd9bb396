//! `opencl-target run`: chooses devices, claims them if the target asks for that, and starts the
//! program with the variables that show it only those.

use opencl_target_core::device::Device;
use opencl_target_core::printable::{brief, joined};

use super::choose::choose;
use super::saved::{saved_name, set_own_variable};
use super::settings::MANAGED;
use crate::cli::RunOptions;
use crate::failure::Failure;
use crate::output::tell;
use crate::system::{locate_program, proxy_files, run_program};

pub fn run(options: &RunOptions) -> Result<(), Failure> {
    let RunOptions { steering, program, .. } = options;
    let name = brief(program[0].as_encoded_bytes());

    // 1. Ask the drivers, and choose.
    let mut launch = choose(steering, Some(options))?;
    // A mistyped program should fail now, and not after its whole turn in the queue.
    locate_program(&program[0]).map_err(|error| Failure::Program(name.clone(), error))?;
    let proxies = proxy_files()?;

    // 2. Claim the devices for `index=free`, and keep a slow driver warm.
    #[cfg(target_os = "linux")]
    let is_a_job = super::reserve::reserve(&mut launch, options)?;
    launch.prober.drivers.end_probes();
    let chosen = launch.chosen(steering.presented_type)?;

    // 3. Start the program.
    if options.verbose {
        tell(format_args!(
            "running {name} on {}",
            joined(launch.devices().map(log_entry), " and ")
        ));
    }
    let settings = launch.settings(&proxies, &chosen);
    #[cfg(target_os = "linux")]
    if is_a_job {
        super::ended_job::save_variables(&chosen, &settings);
    }
    let settings = settings.into_iter().map(|(name, value)| (name.into(), value));
    // An `env` inside the program must not be able to undo its way out of this choice.
    for (variable, value) in settings.chain(MANAGED.map(|name| (saved_name(name), None))) {
        set_own_variable(&variable, value.as_deref());
    }
    Err(Failure::Program(name, run_program(program)))
}

/// How `--verbose` names a device. It leaves out the position, because a launch does not usually
/// ask the loader for its order.
fn log_entry(device: &Device) -> String {
    let uuid = device.reported.uuid.map(|uuid| format!("uuid={uuid}"));
    format!("{} {}", device.describe(), uuid.or(device.identify()).unwrap_or_default())
}
