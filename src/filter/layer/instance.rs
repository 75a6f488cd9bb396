//! The layer's state for one loader.

use once_cell::race::OnceBox;

use super::rule;
use crate::filter::view::{LazyView, View};
use crate::opencl::{Api, Dispatch};

pub const LOADERS: usize = 8;

pub static INSTANCES: [OnceBox<Instance>; LOADERS] = [const { OnceBox::new() }; LOADERS];

pub struct Instance {
    /// The only way to call OpenCL from a hook: an exported function would come back to us.
    pub next: Dispatch,
    api: Api,
    /// The value of the rule's variable.
    setting: Vec<u8>,
    view: LazyView,
}

impl Instance {
    pub fn new(api: Api, next: Dispatch, setting: Vec<u8>) -> Self {
        Self { next, api, setting, view: LazyView::new() }
    }

    pub fn at(slot: usize) -> Option<&'static Self> {
        INSTANCES.get(slot)?.get()
    }

    /// `None` for a driver that calls back into the loader while we ask it.
    pub fn view(&self) -> Option<&View> {
        // One view cannot be made while another is, and this one is made from the proxy's.
        #[cfg(feature = "proxy")]
        crate::filter::proxy::view();
        let choose = || rule::choose(self.api, &self.next, &self.setting);
        self.view.get(rule::VARIABLE, || choose().map_err(|error| error.to_string()))
    }
}
