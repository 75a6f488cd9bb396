//! What every entry from C shares: no panic escapes, and no diagnostic can fail.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::os;

/// Runs `body`. A panic is described to `recover`, whose result is returned instead.
pub fn guard<T>(body: impl FnOnce() -> T, recover: impl FnOnce(String) -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        recover(format!("a bug: {}", cause.unwrap_or("unknown panic")))
    })
}

/// Says `message` on stderr, in one write so that MPI ranks do not interleave.
pub fn tell(message: impl Display) {
    // The stream may be closed, and then there is nobody left to tell.
    let _ = os::write_error(signed(message).as_bytes());
}

pub fn signed(message: impl Display) -> String {
    format!("opencl_target: {message}\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_a_described_failure() {
        let result = super::guard(|| panic!("lost {}", "count"), |message| message);
        assert_eq!(result, "a bug: lost count");
    }
}
