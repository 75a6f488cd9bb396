//! Claims are made of abstract sockets, which only Linux has. So here no card is ever claimed.

use opencl_target_core::chosen::JobId;
use opencl_target_core::device::ClaimName;

use crate::holder::{Holders, Waiting};

pub fn holders(_: &[Vec<ClaimName>], _: Option<JobId>) -> Holders {
    Holders::default()
}

pub fn waiters(_: &[Vec<ClaimName>], _: Option<JobId>) -> impl Iterator<Item = Waiting> {
    std::iter::empty()
}
