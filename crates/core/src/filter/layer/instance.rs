//! The layer's state for one loader. A process can have several loaders, and each has its own chain
//! of layers, so each needs its own table of next functions and its own view.

use once_cell::race::OnceBox;

use super::rule::Rule;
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
    view_by_rule: fn(&Self) -> Option<&View>,
}

impl Instance {
    pub fn new<R: Rule>(api: Api, next: Dispatch, setting: Vec<u8>) -> Self {
        Self { next, api, setting, view: LazyView::new(), view_by_rule: Self::view_by::<R> }
    }

    pub fn at(slot: usize) -> Option<&'static Self> {
        INSTANCES.get(slot)?.get()
    }

    /// `None` for a driver that calls back into the loader while we ask it.
    pub fn view(&self) -> Option<&View> {
        (self.view_by_rule)(self)
    }

    fn view_by<R: Rule>(&self) -> Option<&View> {
        R::prepare();
        let choose = || R::choose(self.api, &self.next, &self.setting);
        self.view.get(R::VARIABLE, || choose().map_err(|error| error.to_string()))
    }
}
