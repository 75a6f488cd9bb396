//! Keeps what the drivers have said for the life of the process, so that all threads share it and
//! each driver is asked only once.

use std::sync::Arc;

use opencl_target_core::device::{Inventory, Problem};
use opencl_target_core::machine::Machine;
use opencl_target_core::opencl::{CallError, Loader};
use opencl_target_core::process_lock::ProcessLock;

/// The lock has a second job. PoCL's first `clGetDeviceIDs` is not thread-safe, and tells some
/// threads that there is no device.
static MACHINE: ProcessLock<Option<Machine>> = ProcessLock::new(None);

/// Gives `None` if there is no loader.
pub(super) fn with_machine<T>(
    work: impl FnOnce(&mut Machine) -> T,
) -> Result<Option<T>, CallError> {
    let Some(loader) = Loader::get() else { return Ok(None) };
    let mut machine = MACHINE.lock();
    Ok(Some(work(match &mut *machine {
        Some(machine) => machine,
        unknown => unknown.insert(Machine::new(loader.api)?),
    })))
}

/// Every device of this process, with all its facts.
pub fn inventory() -> Result<Arc<Inventory>, CallError> {
    let without_loader = || Arc::new(Inventory::new(Vec::new(), vec![Problem::no_loader()]));
    Ok(with_machine(Machine::inventory)?.unwrap_or_else(without_loader))
}
