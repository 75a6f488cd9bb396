//! The variables without which some drivers do not offer a device.
//!
//! People try them for one command, as in `RUSTICL_ENABLE=iris opencl-target env …`. The shell's
//! later programs need the variable too, or the chosen device would be gone, so `env` exports it.

use std::env::var_os;

use opencl_target_core::device::Family;

use super::saved::{base, save, saved_before, saved_name};
use crate::failure::Failure;
use crate::shell::{Shell, appending_own_value, assignment};

const SWITCHES: [(&str, Family); 4] = [
    ("RUSTICL_ENABLE", Family::Rusticl),
    ("POCL_DEVICES", Family::Pocl),
    ("ROC_ENABLE_PRE_VEGA", Family::AmdApp),
    ("HSA_OVERRIDE_GFX_VERSION", Family::AmdApp),
];

/// The commands that export the switches of these drivers, in a way that can be undone.
pub fn export(shell: Shell, families: &[Family]) -> Result<Vec<u8>, Failure> {
    let mut script = Vec::new();
    for (name, _) in SWITCHES.iter().filter(|(_, family)| families.contains(family)) {
        let Some(value) = var_os(name) else { continue };
        let (saved_name, earlier) = (saved_name(name), var_os(saved_name(name)));
        let before = earlier.as_deref().and_then(saved_before);
        script.extend(assignment(
            shell,
            &saved_name,
            Some(&save(before.as_deref(), Some(&value))),
        )?);
        if earlier.is_none() {
            // Only the shell knows whether it has the variable itself, or gave it only to us.
            script.extend(appending_own_value(shell, &saved_name, name).bytes());
        }
        script.extend(assignment(shell, name, Some(&value))?);
    }
    Ok(script)
}

pub fn undo(shell: Shell) -> Result<Vec<u8>, Failure> {
    let mut script = Vec::new();
    for (name, _) in SWITCHES {
        if let Some(saved) = var_os(saved_name(name)) {
            script.extend(assignment(
                shell,
                name,
                base(name, var_os(name).as_deref(), &saved).as_deref(),
            )?);
            script.extend(assignment(shell, &saved_name(name), None)?);
        }
    }
    Ok(script)
}
