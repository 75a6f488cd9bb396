//! How long a driver may take before it counts as hung, which `OPENCL_TARGET_TIMEOUT` sets.

use std::time::Duration;

use opencl_target_core::printable::brief;

use crate::cli::seconds;
use crate::failure::Failure;
use crate::variables::variable;

pub const TIMEOUT_VARIABLE: &str = "OPENCL_TARGET_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub fn timeout() -> Result<Duration, Failure> {
    let Some(value) = variable(TIMEOUT_VARIABLE) else {
        return Ok(DEFAULT_TIMEOUT);
    };
    let timeout = value.to_str().and_then(|text| seconds(text).ok());
    timeout.filter(|timeout| !timeout.is_zero()).ok_or_else(|| {
        let value = brief(value.as_encoded_bytes());
        Failure::Usage(format!(
            "{TIMEOUT_VARIABLE} must be a number of seconds above 0, not \"{value}\""
        ))
    })
}

pub fn hung(timeout: Duration) -> String {
    format!("hung (no answer in {} s)", timeout.as_secs_f64())
}
