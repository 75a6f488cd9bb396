//! What `env` saves of each variable that it changes, so that the change can be undone.
//!
//! The saved value is a hash of what `env` set, then `=` and the earlier value if there was one.
//! The hash shows whether something else, such as Slurm, has set the variable since. If so, undoing
//! must leave the newer value alone.

use std::env::{split_paths, var_os};
use std::ffi::{OsStr, OsString};

use opencl_target_core::chosen::CHOSEN_VARIABLE;
use opencl_target_core::os::os_string;
use xxhash_rust::xxh64::xxh64;

use super::settings::MANAGED;
use crate::variables::{
    FILENAMES_VARIABLE, LAYERS_VARIABLE, VENDORS_VARIABLE, is_proxy, list_of, set_variable,
};

/// Separates the hash from the earlier value.
const WAS: &str = "=";

/// The variable in which `name` is saved.
pub fn saved_name(name: &str) -> String {
    format!("OPENCL_TARGET_SAVED_{name}")
}

fn mark(given: Option<&OsStr>) -> String {
    // fish cannot always unset a variable, and empties it instead.
    given
        .filter(|value| !value.is_empty())
        .map_or("unset".into(), |value| format!("{:016x}", xxh64(value.as_encoded_bytes(), 0)))
}

pub fn save(before: Option<&OsStr>, given: Option<&OsStr>) -> OsString {
    let mut saved = OsString::from(mark(given));
    saved.extend(before.into_iter().flat_map(|before| [WAS.as_ref(), before]));
    saved
}

/// The value from before `env` that `saved` holds, if there was one.
pub fn saved_before(saved: &OsStr) -> Option<OsString> {
    let mut parts = saved.as_encoded_bytes().splitn(2, |byte| WAS.as_bytes() == [*byte]);
    parts.nth(1).map(os_string)
}

/// Whether the choice in this process's variables is an `env`'s. `run` saves nothing.
pub fn is_steered_by_env() -> bool {
    var_os(saved_name(CHOSEN_VARIABLE)).is_some()
}

/// Makes our own environment what it would be had no `env` been evaluated.
pub fn undo_env_in_this_process() {
    for name in MANAGED {
        if let Some(saved) = var_os(saved_name(name)) {
            set_own_variable(name, base(name, var_os(name).as_deref(), &saved).as_deref());
        }
    }
}

/// Does `work` as if no `env` had been evaluated.
pub fn without_env<T>(work: impl FnOnce() -> T) -> T {
    let values = MANAGED.map(|name| (name, var_os(name)));
    undo_env_in_this_process();
    let result = work();
    values.iter().for_each(|(name, value)| set_own_variable(name, value.as_deref()));
    result
}

pub fn set_own_variable(name: &str, value: Option<&OsStr>) {
    #[allow(unsafe_code)]
    // SAFETY: a launch runs in the command's first process, and only probes open drivers.
    unsafe {
        set_variable(name, value);
    }
}

/// What the variable `name` would be had no `env` changed it. A value that has been set since, as
/// by Slurm, is the new base.
pub fn base(name: &str, now: Option<&OsStr>, saved: &OsStr) -> Option<OsString> {
    match saved.as_encoded_bytes().strip_prefix(mark(now).as_bytes()) {
        Some(rest) => rest.strip_prefix(WAS.as_bytes()).map(os_string),
        // Someone has changed one of the loader's lists since, perhaps by adding to it. Keep their
        // entries, and take out only the proxy.
        None if [VENDORS_VARIABLE, FILENAMES_VARIABLE, LAYERS_VARIABLE].contains(&name) => {
            list_of(split_paths(now?).filter(|path| !is_proxy(path)))
        }
        None => now.map(OsString::from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_restored_only_if_it_still_holds_what_env_gave_it() {
        for (before, given, now, expected) in [
            (None, Some("GPU-a"), Some("GPU-a"), None),
            (Some(""), Some("GPU-a"), Some("GPU-a"), Some("")),
            (Some("0=1"), Some("GPU-a"), Some("GPU-a"), Some("0=1")),
            (Some("0,1"), Some("GPU-a"), Some("3"), Some("3")),
            (Some("0,1"), Some("GPU-a"), None, None),
            (Some("mine"), None, None, Some("mine")),
            (Some("mine"), None, Some("newer"), Some("newer")),
        ] {
            let saved = save(before.map(OsStr::new), given.map(OsStr::new));
            assert_eq!(base("ANY", now.map(OsStr::new), &saved), expected.map(OsString::from));
        }
    }

    #[test]
    fn a_layer_that_was_added_since_stays_without_the_proxy() {
        let now = list_of(["libopencl_target_proxy.so".into(), "tracer".into()]);
        let saved = save(None, Some("libopencl_target_proxy.so".as_ref()));
        assert_eq!(base(LAYERS_VARIABLE, now.as_deref(), &saved), Some("tracer".into()));
    }
}
