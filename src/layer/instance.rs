//! The layer's state for one loader.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::tables::{LOADERS, table};
use super::view::View;
use crate::guard::{guard, tell};
use crate::opencl::{Api, Dispatch};
use crate::query::VISIBLE_VARIABLE;

static INSTANCES: [OnceLock<Box<Instance>>; LOADERS] = [const { OnceLock::new() }; LOADERS];

pub struct Instance {
    /// The only way to call OpenCL from a hook: an exported function would come back to us.
    pub next: Dispatch,
    pub hooks: Dispatch,
    api: Api,
    target: Vec<u8>,
    view: OnceLock<View>,
}

/// Gives the table of hooks for a new loader.
pub fn attach(next: Dispatch, target: Vec<u8>) -> &'static Dispatch {
    static ATTACHED: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: the loader gave us this table.
    let Some(api) = (unsafe { Api::from_table(&next) }) else {
        return hide_everything("the loader's dispatch table is incomplete");
    };
    let slot = ATTACHED.fetch_add(1, Ordering::Relaxed);
    if slot >= LOADERS {
        return hide_everything(&format!("the layer serves at most {LOADERS} loaders"));
    }
    let instance = Instance { next, hooks: table(slot), api, target, view: OnceLock::new() };
    &INSTANCES[slot].get_or_init(|| Box::new(instance)).hooks
}

/// Gives hooks with no instance behind them, which show no device.
pub fn hide_everything(reason: &str) -> &'static Dispatch {
    static UNATTACHED: OnceLock<Dispatch> = OnceLock::new();
    explain_hiding(reason);
    UNATTACHED.get_or_init(|| table(LOADERS))
}

fn explain_hiding(reason: &str) {
    tell(format_args!("{VISIBLE_VARIABLE} hides every device: {reason}"));
}

impl Instance {
    pub fn at(slot: usize) -> Option<&'static Self> {
        INSTANCES.get(slot)?.get().map(Box::as_ref)
    }

    /// `None` for a driver that calls back into the loader while we scan it: waiting for the
    /// view would deadlock, so its call is passed on.
    pub fn view(&self) -> Option<&View> {
        // Shared by all loaders, since they share drivers, and PoCL's start is not thread-safe.
        static SCAN: Mutex<()> = Mutex::new(());
        thread_local!(static IS_SCANNING: Cell<bool> = const { Cell::new(false) });

        if let Some(view) = self.view.get() {
            return Some(view);
        }
        if IS_SCANNING.replace(true) {
            return None;
        }
        let _one_at_a_time = SCAN.lock().unwrap_or_else(PoisonError::into_inner);
        let view = self.view.get_or_init(|| {
            guard(|| View::of(self.api, &self.target), Err).unwrap_or_else(|reason| {
                explain_hiding(&reason);
                View::default()
            })
        });
        IS_SCANNING.set(false);
        Some(view)
    }
}
