//! The proxy is also an OpenCL layer, as a second line of defence.
//!
//! A start script may point the loader at other drivers again, or a loader may open them in a way
//! that we cannot stop. Those drivers are then loaded, and only a layer can still hide them.

use std::env::{split_paths, var_os};
use std::error::Error;
use std::ffi::OsString;
use std::sync::atomic::Ordering;

use opencl_target_core::chosen::{CHOSEN_VARIABLE, FILENAMES_VARIABLE, VENDORS_VARIABLE, is_proxy};
use opencl_target_core::diagnostic::tell;
use opencl_target_core::filter::layer::Rule;
use opencl_target_core::filter::view::{View, VisiblePlatform};
use opencl_target_core::opencl::{Api, Dispatch, PlatformId};

use crate::entries::{HAS_A_LOOSE_LOADER, view};

pub struct Backstop;

impl Rule for Backstop {
    const VARIABLE: &str = CHOSEN_VARIABLE;

    /// `None` if there is nothing to hide, since the loader opens no driver but the proxy.
    fn setting() -> Option<OsString> {
        var_os(CHOSEN_VARIABLE)
            .filter(|_| HAS_A_LOOSE_LOADER.load(Ordering::Relaxed) || reset_variable().is_some())
    }

    fn prepare() {
        view();
    }

    /// Shows the devices of the proxy's own view. Handles belong to the drivers, so if the loader
    /// has loaded the chosen drivers itself, it lists the same handles that the proxy has.
    fn choose(api: Api, next: &Dispatch, _: &[u8]) -> Result<View, Box<dyn Error>> {
        let cause = reset_variable()
            .map_or("the loader is not confined".into(), |it| format!("{it} was changed"));
        let listed = api.platforms().map_err(|code| code.during("clGetPlatformIDs"))?;
        let chosen = &view().platforms;
        if !chosen.iter().all(|platform| listed.contains(&platform.id)) {
            return Err(format!("{cause}, and no longer leads to the chosen driver").into());
        }
        let is_hidden = |&id: &PlatformId| !chosen.iter().any(|platform| platform.id == id);
        if !chosen.is_empty() && listed.iter().any(is_hidden) {
            tell(format_args!("{cause}, but only the chosen devices are shown"));
        }
        let through_loader = |it: &VisiblePlatform| VisiblePlatform {
            id: it.id,
            next: *next,
            devices: it.devices.clone(),
        };
        Ok(View { platforms: chosen.iter().map(through_loader).collect() })
    }
}

fn reset_variable() -> Option<&'static str> {
    [VENDORS_VARIABLE, FILENAMES_VARIABLE].into_iter().find(|name| {
        !var_os(name).is_some_and(|list| split_paths(&list).all(|path| is_proxy(&path)))
    })
}
