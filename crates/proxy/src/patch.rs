//! Puts hooks into a driver's own dispatch table. A handle cannot be given another table, nor be
//! wrapped: Intel's GPU driver checks the table's address, and drivers hand out their handles.

use std::io;

use opencl_target_core::opencl::Dispatch;
use opencl_target_core::os;

use crate::start::ProxiedPlatform;

/// `own` holds the driver's functions. A hook takes the place only of one that it has.
pub fn patch(platform: &ProxiedPlatform, own: &Dispatch, hooks: &Dispatch) -> io::Result<()> {
    // Older loaders use the table even of a 2.0 driver, which may have left it empty.
    let mut entries = platform.driver.functions_missing_from_table();
    if platform.needs_hooks {
        let pairs = hooks.entries().iter().zip(own.entries()).enumerate();
        let hooked = pairs.filter(|(_, (hook, own))| !hook.is_null() && !own.is_null());
        entries.extend(hooked.map(|(index, (&hook, _))| (index, hook)));
    }
    for (index, function) in entries {
        // SAFETY: the table has this entry, and the view is made by one thread at a time.
        unsafe { os::replace_entry(platform.driver.table().add(index), function) }?;
    }
    Ok(())
}
