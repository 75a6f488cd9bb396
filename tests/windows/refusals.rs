//! Where a choice could not be enforced, nothing starts.

use std::fs;

use crate::machine::{EVERY_DEVICE, Machine, copies_dir, narrow_system_loader, on_windows};
use crate::support::sandbox::Ran;

const RUN: [&str; 4] = ["run", "name=B", "--", "linked.exe"];

#[track_caller]
fn assert_refused(ran: &Ran, cause: &str, way_out: &str) {
    ran.exits(3).complains("cannot enforce the choice").complains(cause).complains(way_out);
    assert!(!ran.out.contains("devices:"), "{ran:?}");
}

#[test]
fn an_elevated_process_is_refused_but_may_list() {
    let mut machine = Machine::three_drivers();
    machine.set("TEST_ELEVATED", "1");
    for arguments in [&RUN[..], &["env", "name=B"]] {
        assert_refused(&machine.tool(arguments), "elevated", "not started as administrator");
    }
    machine.tool(&["list"]).exits(0).prints("FPGA");
}

#[test]
fn a_system_loader_that_reads_no_variable_is_refused_but_listed() {
    let machine = Machine::three_drivers();
    machine.install_loader(&machine.path("old-loader.dll"));
    assert_eq!(machine.run("linked.exe", &[]).quietly(), [EVERY_DEVICE]);
    for arguments in [&RUN[..], &["env", "name=B"]] {
        assert_refused(&machine.tool(arguments), "ignores OCL_ICD_FILENAMES", "Update the GPU's");
    }
    machine.tool(&["list"]).exits(0).prints("FPGA");
}

#[test]
fn a_program_that_brings_such_a_loader_is_refused() {
    let machine = Machine::three_drivers();
    fs::rename(machine.path("old-loader.dll"), machine.path("OpenCL.dll")).unwrap();
    let beside = on_windows(&machine.path("OpenCL.dll"));
    assert_refused(&machine.tool(&RUN), "OpenCL.dll ignores", "remove that file");
    machine
        .launch("name=B", &[&beside.replace("OpenCL.dll", "linked")])
        .exits(3)
        .complains(&beside);
}

#[test]
fn a_32_bit_program_under_such_a_loader_is_refused() {
    let machine = Machine::three_drivers();
    fs::copy(machine.path("old-loader.dll"), narrow_system_loader()).unwrap();
    assert_refused(&machine.launch("name=B", &["32-bit.exe"]), "SysWOW64", "Update the GPU's");
    assert_eq!(machine.tool(&RUN).quietly(), ["devices: B/gpu"]);
}

#[test]
fn a_missing_or_damaged_proxy_is_replaced_or_else_refused() {
    let machine = Machine::three_drivers();
    let command = machine.unpack_to("tool");
    let proxy = machine.path("tool/opencl_target_proxy.dll");
    let spoilers: [(&dyn Fn(), _); 3] = [
        (&|| fs::write(&proxy, "quarantined").unwrap(), "a loader cannot open it"),
        (
            &|| fs::remove_file(machine.path("tool/opencl_target_proxy32.dll")).unwrap(),
            "32.dll is missing",
        ),
        (&|| fs::remove_file(&proxy).unwrap(), "proxy.dll is missing"),
    ];
    for (spoil, cause) in spoilers {
        spoil();
        assert_eq!(machine.run(&command, &RUN).quietly(), ["devices: B/gpu"]);
        fs::remove_dir_all(copies_dir()).unwrap();
        fs::write(copies_dir(), "in the way").unwrap();
        let refused = [&RUN[..], &["env", "name=B"]].map(|words| machine.run(&command, words));
        fs::remove_file(copies_dir()).unwrap();
        refused.iter().for_each(|ran| assert_refused(ran, cause, "Unpack the whole zip"));
    }
}

#[test]
fn claims_are_refused() {
    let machine = Machine::three_drivers();
    let target = "type=gpu,index=free";
    for arguments in
        [&["run", target, "--", "linked.exe"][..], &["which", target], &["list", target]]
    {
        assert_eq!(machine.tool(arguments).exits(2).complains("only on Linux").out, "");
    }
}
