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

    let script = "chown 65534 env/etc; $TOOL run type=cpu -- env/bin/show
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
fn drivers_that_pip_installed_are_found_and_its_placeholders_are_no_trouble() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.set("OPENCL_VENDOR_PATH", sandbox.path("vendors")).unset("OCL_ICD_VENDORS");
    for name in ["pocl", "intel"] {
        sandbox.add_fake(name, &of(&[platform(name, &[device(name, "cpu", json!({}))])]));
    }
    let script = include_str!("../scripts/environments/drivers_that_pip_installed_are_found.sh");
    let (pocl, intel) = ("pocl: [pocl]", "intel: [intel]");
    assert_eq!(sandbox.shell(script).quietly(), ["Host: [CPU]", pocl, intel, pocl, pocl, "1"]);
}
