//! What this process's variables say that programs here are limited to, and whether that holds.

use std::env::consts::DLL_PREFIX;
use std::env::var_os;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use opencl_target_core::chosen::{CHOSEN_VARIABLE, Chosen};
use opencl_target_core::device::{Problem, Severity};
use opencl_target_core::query::VISIBLE_VARIABLE;

use crate::failure::Failure;
use crate::shell::Shell;
use crate::system::{LoaderFacts, loaders_ignore_variables};
use crate::variables::{FILENAMES_VARIABLE, LAYERS_VARIABLE, VENDORS_VARIABLE, is_proxy, paths_in};

pub struct Steered {
    /// The choice of an outer `run` or an earlier `env`.
    pub outer: Option<Chosen>,
    /// The target of our layer, if someone has set that up by hand.
    pub layer: Option<OsString>,
}

impl Steered {
    pub fn read() -> Result<Self, Failure> {
        let layer = var_os(VISIBLE_VARIABLE).filter(|_| our_layer().is_some());
        Ok(Self { outer: outer_choice()?, layer })
    }

    pub fn is_free(&self) -> bool {
        self.outer.is_none() && self.layer.is_none()
    }

    /// Forgets each limit that programs would not obey, and gives a note on what they see instead.
    pub fn drop_what_has_lapsed(&mut self, loader: Option<&LoaderFacts>) -> Vec<Problem> {
        let mut notes = Vec::new();
        let lapsed = |what: &str, why: &str| {
            format!("{what} is not in force, since {why}. Programs see every device")
        };
        let ours = "the choice of `opencl-target run` or `env`";
        if self.outer.is_some() {
            if let Some(why) = why_not_the_proxy(loader) {
                self.outer = None;
                notes.push(lapsed(ours, &why));
            } else if proxy_in(VENDORS_VARIABLE).is_some_and(|proxy| !proxy.exists()) {
                let why = "the proxy driver's file is gone";
                notes.push(format!("{ours} is not in force, since {why}. Programs see no device"));
            }
        }
        if let Some(why) = self.layer.as_ref().and_then(|_| why_not_a_layer(loader, our_layer())) {
            self.layer = None;
            notes.push(lapsed(VISIBLE_VARIABLE, why));
        }
        notes.into_iter().map(|note| Problem::new(Severity::Note, note)).collect()
    }
}

fn outer_choice() -> Result<Option<Chosen>, Failure> {
    // A script may have reset the other variables, and then the proxy acts as a layer.
    let is_a_layer = proxy_in(LAYERS_VARIABLE).is_some() && var_os(CHOSEN_VARIABLE).is_some();
    if proxy_in(VENDORS_VARIABLE).is_none() && !is_a_layer {
        return Ok(None);
    }
    let chosen = Chosen::parse(var_os(CHOSEN_VARIABLE).unwrap_or_default().as_encoded_bytes());
    chosen.map(Some).ok_or_else(|| {
        Failure::Trouble(format!(
            "the loader is pointed at the proxy driver, but {CHOSEN_VARIABLE} is not set, or is \
             from another release. Open a new shell, or type\n  {}",
            Shell::in_use().line_for_env("--undo")
        ))
    })
}

fn proxy_in(variable: &str) -> Option<PathBuf> {
    paths_in(variable).into_iter().find(|path| is_proxy(path))
}

fn our_layer() -> Option<PathBuf> {
    let start = format!("{DLL_PREFIX}opencl_target.");
    let is_ours = |layer: &PathBuf| {
        layer.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&start))
    };
    paths_in(LAYERS_VARIABLE).into_iter().find(is_ours)
}

/// Why a loader would show other drivers than the proxy, if it would.
fn why_not_the_proxy(loader: Option<&LoaderFacts>) -> Option<String> {
    if let Some(why) = why_no_variable_counts(loader) {
        return Some(why.into());
    }
    let is_changed = |name: &&str| {
        loader.is_some_and(|loader| loader.reads(name))
            && (proxy_in(name).is_none() || !paths_in(name).iter().all(|path| is_proxy(path)))
    };
    if let Some(changed) = [VENDORS_VARIABLE, FILENAMES_VARIABLE].into_iter().find(is_changed) {
        let why = why_not_a_layer(loader, proxy_in(LAYERS_VARIABLE))?;
        return Some(format!("{changed} was changed and {why}"));
    }
    // On Windows it is the proxy itself that keeps the loader from the installed drivers.
    let is_gone = cfg!(windows) && proxy_in(FILENAMES_VARIABLE).is_none_or(|proxy| !proxy.exists());
    is_gone.then(|| "the proxy driver's file is gone".into())
}

fn why_not_a_layer(loader: Option<&LoaderFacts>, file: Option<PathBuf>) -> Option<&'static str> {
    // The system searches its own folders for a bare name.
    let is_gone = |file: PathBuf| file.parent() != Some(Path::new("")) && !file.exists();
    why_no_variable_counts(loader)
        .or(loader.filter(|it| !it.reads(LAYERS_VARIABLE)).map(|_| "this loader ignores layers"))
        .or(file.is_none_or(is_gone).then_some("the layer's file is gone"))
}

fn why_no_variable_counts(loader: Option<&LoaderFacts>) -> Option<&'static str> {
    loaders_ignore_variables().or(loader.is_none().then_some("there is no loader that obeys it"))
}
