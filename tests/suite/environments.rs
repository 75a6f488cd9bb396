//! Drivers that conda, pip or a variable adds to the system's.

use serde_json::json;

use crate::support::fake::{device, of, platform};
use crate::support::sandbox::Sandbox;

#[test]
fn an_environments_own_driver_is_used_and_preferred() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.add_fake("own", &of(&[platform("Own", &[device("Newer CPU", "cpu", json!({}))])]));
    sandbox.set("OPENCL_VENDOR_PATH", sandbox.path("vendors")).unset("OCL_ICD_VENDORS");
    let script =
        "mkdir -p env/bin env/etc/OpenCL/vendors; mv vendors/own.icd env/etc/OpenCL/vendors
        cp $SHOW env/bin/show
        $TOOL run type=cpu -- $SHOW
        $TOOL run --all type=cpu -- env/bin/show
        PATH=$PWD/env/bin:$PATH $TOOL run fake -- show
        export CONDA_PREFIX=$PWD/env
        $TOOL run type=cpu -- $SHOW
        $TOOL run type=gpu -- $SHOW
        $TOOL run platform=host -- $SHOW
        OCL_ICD_VENDORS=vendors $TOOL run type=cpu -- $SHOW";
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
    let script = r#"rm vendors/{pocl,intel}.icd; libs=lib/python3.11/site-packages/pyopencl/.libs
        for prefix in venv .local; do mkdir -p $prefix/$libs; cp pocl.so* $prefix/$libs; printf pocl.so >$prefix/$libs/pocl.icd; done
        mkdir -p venv/bin other/{bin,lib,etc/OpenCL/vendors} system/bin; mv intel.so* other/lib
        for name in intel absent; do echo /opt/anaconda1anaconda2anaconda3/lib/$name.so >other/etc/OpenCL/vendors/$name.icd; done
        touch {venv,other}/pyvenv.cfg; for prefix in venv other system; do ln -s $SHOW $prefix/bin/python; done
        $TOOL run type=cpu -- $SHOW
        for prefix in venv other system; do $TOOL run type=cpu -- $prefix/bin/python; done
        VIRTUAL_ENV=$PWD/venv $TOOL run type=cpu -- $SHOW
        VIRTUAL_ENV=$PWD/other $TOOL which type=custom 2>/dev/null; echo $?"#;
    let (pocl, intel) = ("pocl: [pocl]", "intel: [intel]");
    assert_eq!(sandbox.shell(script).quietly(), ["Host: [CPU]", pocl, intel, pocl, pocl, "1"]);
}
