//! The Python module from the Windows wheel, with pyopencl's own loader and Intel's driver.

use std::process::Stdio;

use crate::machine::{Machine, bed, on_windows, wheel};
use crate::support::python::cards_for_pytest;
use crate::support::sandbox::Ran;
use crate::support::toolchain::ROOT;

fn with_module() -> Machine {
    let mut machine = Machine::new();
    let mut unzip = std::process::Command::new("unzip");
    Ran::of(unzip.arg(wheel()).arg("-d").arg(machine.path("site"))).exits(0);
    let path = [machine.path("site"), bed("site-packages")].map(|dir| on_windows(&dir));
    machine.set("PYTHONPATH", path.join(";")).set("PYOPENCL_NO_CACHE", "1");
    machine.set("PYTHONDONTWRITEBYTECODE", "1");
    machine
}

fn python(machine: &Machine, arguments: &[&str]) -> Ran {
    Ran::of(machine.command(bed("conda/python.exe")).args(arguments).stdin(Stdio::piped()))
}

#[test]
fn pytest_passes() {
    let machine = with_module();
    machine.install("gpus", &cards_for_pytest());
    machine.register(&bed("intel/intelocl64.dll"));
    let tests = on_windows(format!("{ROOT}/tests/python/test_module.py").as_ref());
    let ran = python(&machine, &["-m", "pytest", "-p", "no:cacheprovider", &tests]);
    ran.exits(0).prints("13 passed");
}

#[test]
fn it_uses_pyopencls_loader_though_the_systems_is_loaded() {
    // Only pyopencl's loader reads this variable, and so only it sees the cards.
    let mut machine = with_module();
    machine.install_loader(&machine.path("old-loader.dll"));
    let cards = on_windows(&machine.put_driver("gpus", &cards_for_pytest()));
    let code = "import ctypes; ctypes.CDLL('OpenCL.dll'); import opencl_target as it; print(it.select().name)";
    machine.set("OCL_ICD_FILENAMES", cards);
    assert_eq!(python(&machine, &["-c", code]).quietly(), ["Big"]);
}

#[test]
fn run_finds_the_driver_of_intels_wheel() {
    let mut machine = with_module();
    std::fs::create_dir_all(machine.path("venv/Library")).unwrap();
    std::fs::create_dir_all(machine.path("venv/Scripts")).unwrap();
    std::os::unix::fs::symlink(bed("intel"), machine.path("venv/Library/bin")).unwrap();
    std::fs::write(machine.path("venv/pyvenv.cfg"), "").unwrap();
    std::fs::copy(machine.path("one_device.exe"), machine.path("venv/Scripts/own.exe")).unwrap();
    machine.launch("type=cpu", &["one_device.exe"]).exits(1).complains("Intel's CPU Runtime");
    machine.launch("type=cpu", &[r"venv\Scripts\own.exe"]).exits(0).prints("42 42 ");

    let venv = on_windows(&machine.path("venv"));
    machine.set("VIRTUAL_ENV", venv);
    let code = "import opencl_target; print(opencl_target.select().platform.name)";
    let ran = machine.launch("type=cpu", &[&on_windows(&bed("conda/python.exe")), "-c", code]);
    assert_eq!(ran.lines(), ["Intel(R) OpenCL"]);
}
