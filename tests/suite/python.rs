//! The Python module, as the wheel has it.

use std::path::PathBuf;

use serde_json::json;

use crate::support::fake::{device, of, platform};
use crate::support::manual::recipe;
use crate::support::peers::system_loader;
use crate::support::python::{PYTEST, cards_for_pytest};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::{ROOT, built, program};

/// The module, with pyopencl from a folder of `build/peers`, or else Debian's.
fn with_module(mut sandbox: Sandbox, pyopencl: Option<&str>) -> Sandbox {
    let peer = pyopencl.map(|folder| built(&format!("peers/{folder}")));
    let path: Vec<PathBuf> = [built("site")].into_iter().chain(peer).collect();
    sandbox.set("PYTHONPATH", std::env::join_paths(path).unwrap()).set("PATH", "/usr/bin");
    sandbox.set("PYTHONDONTWRITEBYTECODE", "1").set("ROOT", ROOT);
    sandbox
}

fn python(sandbox: &Sandbox, code: &str) -> crate::support::sandbox::Ran {
    sandbox.run("python3", &["-c", code])
}

#[test]
fn pytest_passes_on_pyopencl_from_pypi_and_from_debian() {
    for pyopencl in [Some("pyopencl"), None] {
        let sandbox = with_module(Sandbox::real(&["pocl"]), pyopencl);
        sandbox.add_fake("cards", &cards_for_pytest());
        sandbox.shell(&format!("python3 {PYTEST}")).exits(0).prints("13 passed");
    }
}

#[test]
#[ignore = "make test-systems runs it"]
fn pytest_passes_on_conda_forges_pyopencl_under_a_new_and_the_oldest_python() {
    for prefix in ["conda-pyopencl", "conda-old-python"].map(|it| built(&format!("peers/{it}"))) {
        let mut sandbox = with_module(Sandbox::new(), None);
        sandbox.add_fake("cards", &cards_for_pytest());
        sandbox.set("PATH", format!("{}/bin:/usr/bin", prefix.display())).set("PREFIX", prefix);
        let script = format!("cp $PREFIX/etc/OpenCL/vendors/*.icd vendors; python3 {PYTEST}");
        sandbox.shell(&script).exits(0).prints("13 passed");
    }
}

#[test]
fn it_uses_pyopencls_loader_whatever_was_loaded_first() {
    // Only the wheel's loader reads this variable, and so only it sees the board.
    let mut sandbox = with_module(Sandbox::three_drivers(), Some("pyopencl"));
    std::fs::remove_file(sandbox.path("vendors/board.icd")).unwrap();
    sandbox.set("OCL_ICD_FILENAMES", sandbox.path("board.so"));
    let other_loader = format!("import ctypes; ctypes.CDLL({:?})", system_loader());
    for first in ["import opencl_target", "import pyopencl", &other_loader] {
        let code =
            format!("{first}\nimport opencl_target; print(opencl_target.select('name=FPGA').name)");
        assert_eq!(python(&sandbox, &code).quietly(), ["FPGA"], "{first}");
    }
}

#[test]
fn a_driver_that_failed_is_a_warning_or_else_the_error() {
    let sandbox = with_module(Sandbox::three_drivers(), Some("pyopencl"));
    // This is also the code for a bad target.
    sandbox.add_fake("broken", &json!({"platforms": [{"name": "Broken", "devices_error": -30}]}));
    let ran = python(&sandbox, "import opencl_target\nprint(opencl_target.select('name=B').name)");
    assert_eq!(ran.complains("<string>:2: DriverWarning: passed over platform").lines(), ["B"]);
    python(&sandbox, "import opencl_target; opencl_target.select('name=Z')")
        .exits(1)
        .complains("opencl_target.DriverError: no device matches");
}

/// Prints the CPU's driver as `select` chooses it, and as `run` does.
const BOTH_WAYS: &str = r#"for launcher in '' "$TOOL run type=cpu --"; do
    $launcher python3 -c 'import opencl_target; print(opencl_target.select("type=cpu").platform.version)'
done"#;

#[test]
fn run_and_select_agree_on_a_driver_that_only_pyopencls_loader_sees() {
    for (gibibytes, expected) in [(1u64, "OpenCL 3.0 system"), (9, "OpenCL 3.0 added")] {
        let mut sandbox = with_module(Sandbox::new(), Some("pyopencl"));
        for (name, size) in [("system", 4), ("added", gibibytes)] {
            let mut cpus =
                platform("CPUs", &[device("CPU", "cpu", json!({"global_mem_bytes": size << 30}))]);
            cpus["version"] = format!("OpenCL 3.0 {name}").into();
            sandbox.add_fake(name, &of(&[cpus]));
        }
        std::fs::remove_file(sandbox.path("vendors/added.icd")).unwrap();
        sandbox.set("OCL_ICD_FILENAMES", sandbox.path("added.so"));
        assert_eq!(sandbox.shell(BOTH_WAYS).quietly(), [expected; 2]);
    }
}

#[test]
#[ignore = "make test-systems runs it"]
fn the_pocl_of_pyopencls_wheel_does_not_displace_the_systems() {
    let mut sandbox = with_module(Sandbox::real(&["pocl"]), Some("pyopencl-with-pocl"));
    let ran = sandbox.shell(BOTH_WAYS);
    assert!(ran.lines()[0].contains("PoCL 3.1") && ran.lines()[0] == ran.lines()[1], "{ran:?}");
    sandbox.set("ADD", program("c_examples/vector_add.c"));
    sandbox.shell("$TOOL run type=cpu -- $ADD").exits(0);
}

#[test]
fn the_manuals_examples() {
    let mut sandbox = with_module(Sandbox::real(&["pocl", "oclgrind"]), Some("pyopencl"));
    let example = |heading| recipe("docs/python.md", heading);
    for heading in ["## In a notebook", "## Save a choice", "## Save a choice"] {
        assert!(python(&sandbox, &example(heading)).quietly()[0].starts_with("pthread"));
    }
    sandbox.shell("$TOOL list --json type=emulator | grep -o 'id=[^\"]*' >device.txt").exits(0);
    assert_eq!(python(&sandbox, &example("## Save a choice")).quietly(), ["Oclgrind Simulator"]);

    std::fs::write(sandbox.path("conftest.py"), example("## A pytest fixture")).unwrap();
    std::fs::write(sandbox.path("test_it.py"), "def test_it(queue): queue.finish()").unwrap();
    sandbox.shell("python3 -m pytest").exits(0).prints("2 passed");
    sandbox.set("OPENCL_TARGET", "type=emulator");
    sandbox.shell("python3 -m pytest -v").prints("[Oclgrind Simulator] PASSED").prints("1 passed");
    assert_eq!(python(&sandbox, &example("## Choose a device")).quietly(), ["Oclgrind Simulator"]);
}

#[test]
fn a_program_that_calls_the_installed_library_through_ctypes_keeps_working() {
    for pyopencl in [Some("pyopencl"), None] {
        let mut sandbox = with_module(Sandbox::real(&["pocl", "oclgrind"]), pyopencl);
        sandbox.set("LD_LIBRARY_PATH", built("")).set("OPENCL_TARGET", "type=emulator");
        let ran = sandbox.shell(r#"python3 "$ROOT/tests/python/through_ctypes.py""#);
        assert_eq!(ran.quietly(), ["Oclgrind Simulator 1"]);
    }
}
