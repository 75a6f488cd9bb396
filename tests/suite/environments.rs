//! Drivers that conda, pip or a variable adds to the system's.

use serde_json::json;

use crate::support::fake::{device, of, platform};
use crate::support::sandbox::Sandbox;

#[test]
fn an_environments_own_driver_is_used_and_preferred() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.add_fake("own", &of(&[platform("Own", &[device("Newer CPU", "cpu", json!({}))])]));
    sandbox.set("OPENCL_VENDOR_PATH", sandbox.path("vendors")).unset("OCL_ICD_VENDORS");
    let script = include_str!("../scripts/environments/an_environments_own_driver_is_used.sh");
    let (system, own) = ("Host: [CPU]", "Own: [Newer CPU]");
    let expected = [system, own, own, own, "Cards: [A]", system, system];
    assert_eq!(sandbox.shell(script).quietly(), expected);

    let script = "chmod -R go-w env; chown 65534 env/etc; $TOOL run type=cpu -- env/bin/show
        chown 65534 env/bin/show; $TOOL run type=cpu -- env/bin/show";
    assert_eq!(sandbox.shell_as_root(script).quietly(), [system, own]);
}

#[test]
fn the_drivers_of_ocl_icd_filenames_count_under_any_loader() {
    let mut sandbox = Sandbox::three_drivers();
    let script = "rm vendors/board.icd; OCL_ICD_FILENAMES=./board.so $TOOL run name=FPGA -- $SHOW";
    assert_eq!(sandbox.shell(script).quietly(), ["Board: [FPGA]"]);
    sandbox.use_loader(&crate::support::peers::cuda_loader());
    sandbox.set("OCL_ICD_FILENAMES", "./host.so:./cards.so");
    let script =
        "rm vendors/host.icd; $TOOL run position=0:0 -- $SHOW; $TOOL run --all type=gpu -- $SHOW";
    assert_eq!(sandbox.shell(script).quietly(), ["Host: [CPU]", "Cards: [A] [B] [C]"]);
}

#[test]
fn drivers_that_pip_installed_are_found_and_not_preferred() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.set("OPENCL_VENDOR_PATH", sandbox.path("vendors")).unset("OCL_ICD_VENDORS");
    // Both have more memory than the system's CPU, and so rank above it.
    for name in ["pocl", "intel"] {
        let cpu = device(name, "cpu", json!({"global_mem_bytes": 1u64 << 34}));
        sandbox.add_fake(name, &of(&[platform(name, &[cpu])]));
    }
    let lesser = of(&[platform("pocl", &[device("pocl", "cpu", json!({}))])]);
    std::fs::write(sandbox.path("lesser"), crate::support::fake::encode(&lesser)).unwrap();
    let script = include_str!("../scripts/environments/drivers_that_pip_installed_are_found.sh");
    let (pocl, intel) = ("pocl: [pocl]", "intel: [intel]");
    let host = "Host: [CPU]";
    assert_eq!(sandbox.shell(script).quietly(), [host, pocl, host, pocl, pocl, intel, host, "1"]);
}
