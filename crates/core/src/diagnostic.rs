//! How the libraries speak on stderr. They run inside other people's programs, so each message
//! names its source, and a failure to write it is ignored.

use std::fmt::Display;

use crate::os;

/// Says `message` on stderr, in one write so that MPI ranks do not interleave.
pub fn tell(message: impl Display) {
    // The stream may be closed, and then there is nobody left to tell.
    let _ = os::write_error(signed(message).as_bytes());
}

pub fn signed(message: impl Display) -> String {
    format!("opencl_target: {message}\n")
}
