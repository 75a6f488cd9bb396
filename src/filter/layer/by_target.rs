//! The library's rule as a layer: it shows the matches of `OPENCL_TARGET_VISIBLE`.

use crate::diagnostic::tell;
use crate::filter::view::View;
use crate::opencl::{Api, Dispatch};
pub use crate::query::VISIBLE_VARIABLE as VARIABLE;
use crate::query::{Dialect, Extent, Target, explain_no_match};
use crate::select::Machine;

/// `None` if there is nothing to hide.
pub fn setting() -> Option<std::ffi::OsString> {
    std::env::var_os(VARIABLE)
}

pub fn choose(api: Api, next: &Dispatch, text: &[u8]) -> Result<View, Box<dyn std::error::Error>> {
    let target = Target::read(text, Dialect::Usual)?;
    let inventory = Machine::new(api)?.inventory();
    let selection = target.select(&inventory, Extent::All)?;
    if let Some(trouble) = selection.trouble() {
        tell(format_args!("warning: passed over {trouble}"));
    }
    if selection.devices.is_empty() {
        return Err(explain_no_match(text, &target, &inventory, &selection).into());
    }
    let mut view = View::default();
    for device in selection.devices.iter().map(|&index| &inventory.devices()[index]) {
        if let (Some(code), 0) = (device.failure, device.reported.type_bits) {
            return Err(code.during("clGetDeviceInfo").into());
        }
        view.add(device, device.reported.type_bits, || *next);
    }
    Ok(view)
}
