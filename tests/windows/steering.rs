//! What a steered program sees.

use std::fs;

use crate::machine::{
    EVERY_DEVICE, LOADERS, Machine, bed, loader, on_windows, one_device, system_loader,
};
use crate::support::toolchain::ROOT;

const ONLY_B: &str = "devices: B/gpu";

#[test]
fn every_way_of_reaching_a_loader_shows_one_device() {
    let machine = Machine::three_drivers();
    for version in LOADERS {
        machine.install_loader(&loader(version));
        assert_eq!(machine.run("linked.exe", &[]).quietly(), [EVERY_DEVICE], "{version}");
        for program in [
            &["linked.exe"][..],
            &["opens.exe", "OpenCL.dll"],
            &["opens.exe", r"C:\Windows\System32\OpenCL.dll"],
            &["cmd", "/c", "linked.exe"],
        ] {
            assert_eq!(machine.launch("name=B", program).quietly(), [ONLY_B], "{version}");
        }
    }
}

#[test]
fn a_program_may_bring_its_own_loader() {
    let machine = Machine::three_drivers();
    fs::create_dir(machine.path("own")).unwrap();
    fs::copy(machine.path("linked.exe"), machine.path("own/linked.exe")).unwrap();
    for version in LOADERS {
        fs::copy(loader(version), machine.path("own/OpenCL.dll")).unwrap();
        assert_eq!(machine.launch("name=B", &[r"own\linked.exe"]).quietly(), [ONLY_B], "{version}");
    }
}

#[test]
fn every_loader_of_one_process_is_confined_each_time_that_it_is_opened() {
    let machine = Machine::three_drivers();
    let own = on_windows(&loader("3.0.5"));
    assert_eq!(machine.run("built-in.exe", &[]).quietly(), [EVERY_DEVICE]);
    let program = ["built-in.exe", "OpenCL.dll", &own, "OpenCL.dll"];
    assert_eq!(machine.launch("name=B", &program).quietly(), [ONLY_B; 4]);
}

#[test]
fn no_other_driver_is_loaded_into_the_program() {
    let machine = Machine::three_drivers();
    // Older installers register a driver without its folder.
    machine.put_driver("bare", &one_device("Bare", "Zed", "gpu"));
    machine.register_under(r"HKLM\Software", "bare.dll");
    for version in LOADERS {
        machine.install_loader(&loader(version));
        let ran = machine.launch("name=B", &["cmd", "/c", "del log & linked.exe"]);
        assert_eq!(ran.quietly(), [ONLY_B]);
        assert_eq!(machine.take_loaded(), ["Cards"], "{version}");
    }
    assert_eq!(machine.launch("name=Zed", &["linked.exe"]).quietly(), ["devices: Zed/gpu"]);
}

#[test]
fn a_script_that_resets_the_variable_does_not_undo_the_choice() {
    let machine = Machine::three_drivers();
    let host = on_windows(&machine.path("host.dll"));
    fs::write(
        machine.path("adds.cmd"),
        format!("@set OCL_ICD_FILENAMES={host};%OCL_ICD_FILENAMES%\r\n@linked"),
    )
    .unwrap();
    fs::write(machine.path("clears.cmd"), "@set OCL_ICD_FILENAMES=\r\n@linked").unwrap();
    // The oldest loader does not read OPENCL_LAYERS.
    for version in &LOADERS[1..] {
        machine.install_loader(&loader(version));
        for script in ["adds", "clears"] {
            let ran = machine.launch("name=B", &[script]);
            assert_eq!(ran.lines(), [ONLY_B], "{version} {script}: {ran:?}");
            ran.complains("OCL_ICD_FILENAMES was changed");
        }
    }
}

/// The DLL as some linkers and packers write it, with no second list of its imports' names.
fn without_import_names(mut dll: Vec<u8>) -> Vec<u8> {
    let number = |dll: &[u8], at| u32::from_le_bytes(dll[at..at + 4].try_into().unwrap()) as usize;
    let headers = number(&dll, 0x3c);
    let (imports, count) = (number(&dll, headers + 144), usize::from(dll[headers + 6]));
    let mut sections = (0..count).map(|index| headers + 264 + index * 40);
    let section = sections.rfind(|&section| number(&dll, section + 12) <= imports).unwrap();
    let mut library = imports - number(&dll, section + 12) + number(&dll, section + 20);
    while number(&dll, library) != 0 {
        dll[library..library + 4].fill(0);
        library += 20;
    }
    dll
}

#[test]
fn a_loader_that_cannot_be_confined_still_shows_only_the_choice_or_is_refused() {
    let machine = Machine::three_drivers();
    let own = machine.path("own.dll");
    // The oldest loader does not read OPENCL_LAYERS.
    for version in &LOADERS[1..] {
        fs::write(&own, without_import_names(fs::read(loader(version)).unwrap())).unwrap();
        assert_eq!(machine.run("opens.exe", &["own.dll"]).quietly(), [EVERY_DEVICE]);
        let ran = machine.launch("name=B", &["opens.exe", "own.dll"]);
        assert_eq!(ran.complains("cannot keep the loader").lines(), [ONLY_B], "{version}");
    }
    machine.install_loader(&own);
    let ran = machine.launch("name=B", &["linked.exe"]);
    assert_eq!(ran.exits(3).complains("cannot be kept from other drivers").out, "");
}

#[test]
fn no_probe_outlasts_the_choice() {
    let machine = Machine::three_drivers();
    // On Linux, the probe of a driver with this name stays to keep it warm.
    machine.install("nvopencl64", &one_device("NVIDIA CUDA", "GeForce", "gpu"));
    let ran = machine.launch("name=GeForce", &["actor", "count", "opencl-target.exe"]);
    assert_eq!(ran.quietly(), ["1"]);
}

#[test]
fn a_confined_loader_still_opens_windows_own_libraries() {
    let mut machine = Machine::three_drivers();
    machine.set("TEST_GRAPHICS", "1").set("WINEDEBUG", "-all,+loaddll");
    let ran = machine.launch("name=B", &["linked.exe"]);
    assert_eq!(ran.lines(), [ONLY_B]);
    let (_, loaded_by_the_program) = ran.err.split_once("linked.exe").unwrap();
    assert!(loaded_by_the_program.contains("dxgi.dll"), "{ran:?}");
}

#[test]
fn all_shows_every_match_and_as_changes_their_type() {
    let machine = Machine::three_drivers();
    let shown = |options| machine.launch(options, &["linked.exe"]).quietly().concat();
    assert_eq!(shown("--all platform!=Other"), "devices: A/gpu B/gpu C/gpu CPU/other");
    assert_eq!(shown("type=gpu,index=1,count=1"), ONLY_B);
    assert_eq!(shown("--as gpu type=cpu"), "devices: CPU/gpu");
    assert_eq!(shown("position=2:0"), "devices: FPGA/other");
}

#[test]
fn a_nested_run_chooses_among_the_outer_ones_devices() {
    let machine = Machine::three_drivers();
    let nested = |target| {
        machine.launch("--all name!=A", &["opencl-target", "run", target, "--", "linked.exe"])
    };
    assert_eq!(nested("type=gpu,index=1").quietly(), ["devices: C/gpu"]);
    assert_eq!(nested("name=A,type=gpu").exits(1).complains("limits the devices").out, "");
}

#[test]
fn list_and_which_see_the_devices_in_the_loaders_order() {
    let mut machine = Machine::three_drivers();
    let added = machine.put_driver("added", &one_device("Added", "First", "cpu"));
    machine.set("OCL_ICD_FILENAMES", on_windows(&added));
    for version in LOADERS {
        machine.install_loader(&loader(version));
        let listed = machine.tool(&["list", "--json"]);
        let devices = listed.exits(0).json()["devices"].as_array().unwrap().clone();
        let names = Vec::from_iter(devices.iter().map(|it| it["name"].as_str().unwrap()));
        assert_eq!(names, ["First", "A", "B", "C", "CPU", "FPGA"], "{version}");
        machine.tool(&["which", "type=accelerator"]).exits(0).prints("FPGA");
    }
    assert_eq!(machine.launch("name=B", &["linked.exe"]).quietly(), [ONLY_B]);
}

#[test]
fn without_a_system_loader_the_variables_drivers_are_steered() {
    let mut machine = Machine::new();
    fs::remove_file(system_loader()).unwrap();
    let cards = machine.put_driver("gpus", &crate::support::fake::cards(&["A", "B"]));
    machine.set("OCL_ICD_FILENAMES", on_windows(&cards));
    assert_eq!(machine.launch("name=B", &["built-in.exe"]).lines(), [ONLY_B]);
}

#[test]
fn a_32_bit_program_sees_no_device() {
    let machine = Machine::three_drivers();
    let driver = on_windows(&machine.path("32-bit-driver.dll"));
    machine.register_under(r"HKLM\Software\Wow6432Node", &driver);
    assert_eq!(machine.run("32-bit.exe", &[]).lines(), ["devices: Narrow/other"]);
    for program in [&["32-bit.exe"][..], &["cmd", "/c", "32-bit.exe"]] {
        let ran = machine.launch("name=B", program);
        assert_eq!(ran.complains("hides every device").complains("32-bit").lines(), ["devices:"]);
    }
}

fn with_intels_driver() -> Machine {
    let machine = Machine::new();
    machine.install("gpus", &crate::support::fake::cards(&["A", "B"]));
    machine.register(&bed("intel/intelocl64.dll"));
    machine
}

#[test]
fn a_kernel_runs_on_intels_driver() {
    let machine = with_intels_driver();
    for version in LOADERS {
        machine.install_loader(&loader(version));
        let ran = machine.launch("platform=intel", &["one_device.exe"]);
        assert!(ran.quietly()[0].starts_with("42 42 "), "{version}: {ran:?}");
    }
    let ran = machine.launch("--as gpu platform=intel", &["one_device.exe", "gpu"]);
    assert!(ran.quietly()[0].starts_with("42 42 "), "{ran:?}");
}

#[test]
fn pyopencl_runs_a_kernel_on_the_chosen_device() {
    let mut machine = with_intels_driver();
    machine.set("PYTHONPATH", on_windows(&bed("site-packages"))).set("PYOPENCL_NO_CACHE", "1");
    let python = on_windows(&bed("conda/python.exe"));
    let script = on_windows(format!("{ROOT}/tests/python/steered.py").as_ref());
    let ran = machine.launch("platform=intel", &[&python, &script]);
    assert!(ran.lines()[0].starts_with("1 42 "), "{ran:?}");
}

#[test]
fn the_library_selects_on_intels_driver() {
    let machine = with_intels_driver();
    for version in LOADERS {
        machine.install_loader(&loader(version));
        machine.run("demo.exe", &["type=cpu"]).exits(0).prints("Intel(R) OpenCL");
    }
}
