//! The library as an OpenCL layer: it shows a program only the matches of `OPENCL_TARGET_VISIBLE`.

use std::error::Error;
use std::ffi::OsString;

use opencl_target_core::diagnostic::tell;
use opencl_target_core::filter::layer::Rule;
use opencl_target_core::filter::view::View;
use opencl_target_core::machine::Machine;
use opencl_target_core::opencl::{Api, Dispatch};
use opencl_target_core::query::{
    Dialect, Extent, Target, VISIBLE_VARIABLE, explain_no_match, summary,
};

opencl_target_core::export_layer!(ByTarget);

struct ByTarget;

impl Rule for ByTarget {
    const VARIABLE: &str = VISIBLE_VARIABLE;

    fn setting() -> Option<OsString> {
        std::env::var_os(VISIBLE_VARIABLE)
    }

    fn choose(api: Api, next: &Dispatch, text: &[u8]) -> Result<View, Box<dyn Error>> {
        let target = Target::read(text, Dialect::Usual)?;
        let inventory = Machine::new(api)?.inventory();
        let selection = target.select(&inventory, Extent::All)?;
        if let Some(trouble) = summary(&selection.failures) {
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
}
