//! An environment as a value, so that a child's can be worked out without touching our own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// A variable to set, or with `None` to unset.
pub type Setting = (&'static str, Option<OsString>);

#[derive(Clone)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn current() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// An empty value counts as unset, as it does for loaders.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.exactly(name).filter(|value| !value.is_empty())
    }

    /// The entries of a list such as `PATH`, empty ones included.
    pub fn paths(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.get(name).into_iter().flat_map(std::env::split_paths)
    }

    pub fn exactly(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: &str, value: Option<&OsStr>) {
        match value {
            Some(value) => self.0.insert(name.into(), value.into()),
            None => self.0.remove(OsStr::new(name)),
        };
    }

    pub fn with(&self, settings: &[Setting]) -> Self {
        let mut changed = self.clone();
        for (name, value) in settings {
            changed.set(name, value.as_deref());
        }
        changed
    }

    pub fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }
}
