//! Builds a program, keeping the compiler's words when that fails.

use std::ffi::CStr;

use opencl_target_core::opencl::{Context, Program};

use super::create::{StatusError, name_of};

pub fn build(
    context: Context,
    source: &CStr,
    options: Option<&CStr>,
) -> Result<Program, StatusError> {
    let program = Program::create(context, source)?;
    let Err(error) = program.build(options) else {
        return Ok(program);
    };

    let mut failure = StatusError::from(error);
    let devices = context.devices().unwrap_or_else(|error| {
        failure.reason.extend(format!("\nno build log: {error}").bytes());
        Vec::new()
    });
    for device in devices {
        let log = program.log(device).unwrap_or_else(|error| error.to_string().into());
        failure.reason.extend(format!("\nbuild log for {}:\n", name_of(device)).bytes());
        failure.reason.extend(log);
    }
    Err(failure)
}
