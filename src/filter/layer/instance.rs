//! The layer's state for one loader.

use once_cell::race::OnceBox;

use crate::filter::view::{LazyView, View};
use crate::guard::tell;
use crate::opencl::{Api, Dispatch};
use crate::query::{Dialect, Extent, Target, VISIBLE_VARIABLE, explain_no_match};
use crate::select::Machine;

pub const LOADERS: usize = 8;

pub static INSTANCES: [OnceBox<Instance>; LOADERS] = [const { OnceBox::new() }; LOADERS];

pub struct Instance {
    /// The only way to call OpenCL from a hook: an exported function would come back to us.
    pub next: Dispatch,
    api: Api,
    target: Vec<u8>,
    view: LazyView,
}

impl Instance {
    pub fn new(api: Api, next: Dispatch, target: Vec<u8>) -> Self {
        Self { next, api, target, view: LazyView::new() }
    }

    pub fn at(slot: usize) -> Option<&'static Self> {
        INSTANCES.get(slot)?.get()
    }

    /// `None` for a driver that calls back into the loader while we ask it.
    pub fn view(&self) -> Option<&View> {
        self.view.get(VISIBLE_VARIABLE, || self.choose().map_err(|error| error.to_string()))
    }

    fn choose(&self) -> Result<View, Box<dyn std::error::Error>> {
        let target = Target::read(&self.target, Dialect::Usual)?;
        let inventory = Machine::new(self.api)?.inventory();
        let selection = target.select(&inventory, Extent::All)?;
        if let Some(trouble) = selection.trouble() {
            tell(format_args!("warning: passed over {trouble}"));
        }
        if selection.devices.is_empty() {
            return Err(explain_no_match(&self.target, &target, &inventory, &selection).into());
        }
        let mut view = View::default();
        for device in selection.devices.iter().map(|&index| &inventory.devices()[index]) {
            if let (Some(code), 0) = (device.failure, device.type_bits) {
                return Err(code.during("clGetDeviceInfo").into());
            }
            view.add(device, device.type_bits, || self.next);
        }
        Ok(view)
    }
}
