//! Cards for jobs to claim, and a way to run the scripts that start those jobs.

use serde_json::{Value, json};

use super::fake::{device, of, platform};
use super::sandbox::{Ran, Sandbox};
use super::toolchain::program;

/// The shell functions `start`, `hold`, `queue` and `try`.
pub const HOLD: &str = include_str!("jobs.sh");

/// Claims hold across the machine, so each test's cards have an identity of their own.
pub fn own_cards(count: usize) -> Vec<Value> {
    let domain = fastrand::u32(0x1_0000..);
    let card = |number| {
        let identity = json!({
            "extensions": "cl_khr_device_uuid cl_khr_pci_bus_info", "vendor_id": 0x10de,
            "uuid": format!("{domain:08x}{number:024x}"), "pci": format!("{domain:x}:{number:x}:0.0"),
        });
        device(&format!("G{number}"), "gpu", identity)
    };
    (0..count).map(card).collect()
}

pub fn with_cards(count: usize) -> Sandbox {
    let sandbox = Sandbox::three_drivers();
    sandbox.add_fake("cards", &of(&[platform("Cards", &own_cards(count))]));
    sandbox
}

/// Runs a script with the helpers of [`HOLD`], in which `$OCCUPY` is `tests/c/occupy.c`.
pub fn play(sandbox: &mut Sandbox, script: &str) -> Ran {
    sandbox.set("OCCUPY", program("tests/c/occupy.c")).unset("FAKE_LOG");
    sandbox.shell_in_own_network(&[HOLD, script].concat())
}
