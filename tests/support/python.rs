//! What `tests/python/test_module.py` needs, on Linux and under Wine.

use serde_json::{Value, json};

use super::fake::{device, of, platform};

/// Python's arguments, in a shell where `$ROOT` is the checkout.
pub const PYTEST: &str = r#"-m pytest -p no:cacheprovider "$ROOT/tests/python/test_module.py""#;

pub fn cards_for_pytest() -> Value {
    let small = device("Small", "gpu", json!({"global_mem_bytes": 1u64 << 30}));
    let big = json!({"global_mem_bytes": 1u64 << 33, "faults": ["clCreateContext fail -30"]});
    let mut devices = vec![small, device("Big", "gpu", big)];
    devices.extend((0..40).map(|_| device("Board", "accelerator", json!({}))));
    of(&[platform("Cards", &devices)])
}
