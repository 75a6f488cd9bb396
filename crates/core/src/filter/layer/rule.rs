//! The one thing in which our two layers differ: how they decide what a program sees.

use std::error::Error;
use std::ffi::OsString;

use crate::filter::view::View;
use crate::opencl::{Api, Dispatch};

pub trait Rule {
    /// The variable that messages name as the reason that devices are hidden.
    const VARIABLE: &str;

    /// The variable's value, or `None` if the layer has nothing to hide.
    fn setting() -> Option<OsString>;

    /// Runs before [`choose`](Self::choose). Only one view can be made at a time, so a rule whose
    /// view is built from another view must make that other one here.
    fn prepare() {}

    /// Works out what to show, at the program's first call. An error hides every device.
    fn choose(api: Api, next: &Dispatch, setting: &[u8]) -> Result<View, Box<dyn Error>>;
}
