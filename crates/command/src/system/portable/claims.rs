//! Claims are made of abstract sockets, which only Linux has. So here no card is ever claimed.

use opencl_target_core::chosen::JobId;
use opencl_target_core::device::ClaimName;

use crate::holder::Holders;

pub fn holders(_: &[Vec<ClaimName>], _: Option<JobId>) -> Holders {
    Holders::default()
}

pub fn waiting_jobs(_: &[Vec<ClaimName>], _: Option<JobId>) -> usize {
    0
}
