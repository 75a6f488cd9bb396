//! Settings as POSIX shell commands, and the saved values with which they are undone.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use opencl_target::query::{TARGET_VARIABLE, VISIBLE_VARIABLE};

use super::plan::{CUDA_VARIABLE, DEFAULT_PLATFORM_VARIABLE, LAYERS_VARIABLE};
use crate::environment::{Environment, Setting};
use crate::survey::drivers::{FILENAMES_VARIABLE, VENDORS_VARIABLE};

pub const SAVED_PREFIX: &str = "OPENCL_TARGET_SAVED_";
/// A saved value is this and the value, or else [`WAS_UNSET`].
const WAS_SET: &str = "set:";
const WAS_UNSET: &str = "unset";

/// Every variable that a launch may change.
const MANAGED: [&str; 7] = [
    VENDORS_VARIABLE,
    FILENAMES_VARIABLE,
    DEFAULT_PLATFORM_VARIABLE,
    LAYERS_VARIABLE,
    VISIBLE_VARIABLE,
    CUDA_VARIABLE,
    TARGET_VARIABLE,
];

fn saved_name(name: &str) -> String {
    format!("{SAVED_PREFIX}{name}")
}

/// `current` as it would be had no `env` been evaluated.
pub fn before_env(current: &Environment) -> Environment {
    let mut original = current.clone();
    for name in MANAGED {
        if let Some(saved) = current.get(&saved_name(name)) {
            original.set(
                name,
                saved.as_bytes().strip_prefix(WAS_SET.as_bytes()).map(OsStr::from_bytes),
            );
        }
    }
    forget_saved(&mut original);
    original
}

pub fn forget_saved(environment: &mut Environment) {
    for name in MANAGED {
        environment.set(&saved_name(name), None);
    }
}

/// Commands that turn `current` into `original` with `settings` applied.
pub fn commands(current: &Environment, original: &Environment, settings: &[Setting]) -> Vec<u8> {
    let wanted = original.with(settings);
    let mut script = Vec::new();
    for name in MANAGED {
        let value = wanted.exactly(name);
        if settings.iter().any(|&(set, _)| set == name) || value != current.exactly(name) {
            command(&mut script, name, value);
        }
        let saved = (value != original.exactly(name)).then(|| match original.exactly(name) {
            Some(value) => [WAS_SET.as_ref(), value].into_iter().collect(),
            None => OsString::from(WAS_UNSET),
        });
        let name = saved_name(name);
        if saved.is_some() || current.exactly(&name).is_some() {
            command(&mut script, &name, saved.as_deref());
        }
    }
    script
}

/// Each ends with a semicolon, so that the output survives an unquoted `$(...)`.
fn command(script: &mut Vec<u8>, name: &str, value: Option<&OsStr>) {
    match value {
        None => script.extend(format!("unset {name}").bytes()),
        Some(value) => {
            let quoted =
                shlex::bytes::try_quote(value.as_bytes()).expect("a variable holds no NUL");
            script.extend([b"export ", name.as_bytes(), b"=", &quoted].concat());
        }
    }
    script.extend(b";\n");
}
