//! Only on Linux can we ask the kernel for its GPUs. So here no card is known to be missing, and a
//! machine without a device gets its system's general hint.

use opencl_target_core::query::{Selection, Target};
use serde::Serialize;

use crate::failure::Failure;
use crate::probe::{Probed, Prober};

#[derive(Serialize)]
pub struct Report([(); 0]);

impl Report {
    pub fn text(&self) -> String {
        String::new()
    }
}

pub fn explain(_: &Prober, _: &Probed, _: Option<&Target>) -> Result<Report, Failure> {
    Ok(Report([]))
}

pub fn warn_if_settled(_: &Prober, _: &Probed, _: &Target, _: &Selection<usize>) {}

pub fn read_ahead(_: &mut Prober, _: &Target) {}
