//! The two functions with which a Rust program selects, and the search that they share with the C
//! functions.

use opencl_target_core::query::{self, BEST, Dialect, Extent, Inputs, Target};

use super::error::Error;
use super::handle::DeviceHandle;
use super::process::with_machine;
use super::selection::Selection;

/// Selects the one best device for a target. An empty target means the best of all.
///
/// To let your user choose among the devices that you can use, put your requirement before
/// `$OPENCL_TARGET`:
///
/// ```
/// match opencl_target::select("has=fp64; $OPENCL_TARGET") {
///     Ok(selection) => println!("running on {}", selection.device()),
///     Err(error) => eprintln!("{error}"),
/// }
/// ```
pub fn select(target: impl AsRef<[u8]>) -> Result<Selection<DeviceHandle>, Error> {
    search(target.as_ref(), Dialect::Usual, Extent::First).result
}

/// Selects every match of a plain target, or of a query's winning alternative, best first.
///
/// ```
/// use opencl_target::{Error, select_all};
///
/// assert!(matches!(select_all("tpye=gpu"), Err(Error::BadTarget(_))));
/// assert!(matches!(select_all("type=gpu, type=cpu"), Err(Error::NoMatch(_))));
/// ```
pub fn select_all(target: impl AsRef<[u8]>) -> Result<Selection<DeviceHandle>, Error> {
    search(target.as_ref(), Dialect::Usual, Extent::All).result
}

/// What a search for a target gave.
pub struct Search {
    pub result: Result<Selection<DeviceHandle>, Error>,
    /// What the target read from the environment. While those values stay the same, this result may
    /// be reused. `None` if it must not be, as after a driver's failure, which may pass.
    #[cfg_attr(not(feature = "c-api"), expect(dead_code, reason = "only C calls are remembered"))]
    pub inputs: Option<Inputs>,
}

pub fn search(text: &[u8], dialect: Dialect, extent: Extent) -> Search {
    let text = if text.is_empty() && dialect != Dialect::Original { BEST.as_bytes() } else { text };
    let mut inputs = None;
    let mut search = || {
        let target = Target::read(text, dialect)?;
        let selected = with_machine(|machine| machine.select(&target, extent));
        let selected = selected.map_err(Error::of_loader)?.transpose()?;
        if selected.as_ref().is_some_and(|selection| selection.failures.is_empty()) {
            inputs = Some(target.inputs.clone());
        }
        let selection = selected.unwrap_or_else(|| query::Selection::new(Vec::new(), Vec::new()));
        if selection.devices.is_empty() {
            return Err(Error::of(text, &target, &selection));
        }
        let handles = selection
            .devices
            .into_iter()
            .map(|(platform, device)| DeviceHandle { platform, device });
        Ok(Selection::new(handles.collect(), selection.failures))
    };
    Search { result: search(), inputs }
}
