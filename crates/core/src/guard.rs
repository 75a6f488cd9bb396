//! Stops a panic before it reaches C, where unwinding would abort the program. Every function that
//! C can call runs its body through [`guard`].

use std::panic::{AssertUnwindSafe, catch_unwind};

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

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_a_described_failure() {
        let result = super::guard(|| panic!("lost {}", "count"), |message| message);
        assert_eq!(result, "a bug: lost count");
    }
}
