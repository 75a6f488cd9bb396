//! Real, unmodified programs and a real MPI launcher, on real drivers.

use crate::support::sandbox::Sandbox;
use crate::support::toolchain::{ROOT, program};

/// PoCL with two devices, beside three other drivers. The tests choose PoCL's second.
fn machine() -> Sandbox {
    let mut sandbox = Sandbox::real(&["pocl", "rusticl", "mesa", "oclgrind"]);
    sandbox.set("POCL_DEVICES", "basic pthread");
    sandbox
}

const RUN: &str = "$TOOL run type=cpu,index=1 --";

/// The name of the device that [`RUN`] chooses.
fn chosen(sandbox: &Sandbox) -> String {
    let listing = sandbox.tool(&["list", "type=cpu", "--json"]).json();
    assert_ne!(listing["devices"][0]["name"], listing["devices"][1]["name"]);
    listing["devices"][1]["name"].as_str().unwrap().into()
}

#[test]
fn clinfo_sees_one_device() {
    let sandbox = machine();
    let expected = [
        "Platform #0: Portable Computing Language",
        &format!(" `-- Device #0: {}", chosen(&sandbox)),
    ];
    assert_eq!(sandbox.shell(&format!("{RUN} clinfo -l")).quietly(), expected);

    let whole = sandbox.shell(&format!("{RUN} clinfo"));
    let mut names = whole.lines();
    names.retain(|line| line.trim_start().starts_with("Device Name"));
    assert!(
        names.len() > 2 && names.iter().all(|line| line.ends_with(&chosen(&sandbox))),
        "{names:?}"
    );
    sandbox.shell("$TOOL run --all type=cpu -- clinfo -l | grep -c Device").prints("2\n");
}

#[test]
fn clpeak_measures_one_device() {
    let sandbox = machine();
    let ran = sandbox.shell(&format!("{RUN} clpeak --kernel-latency"));
    assert_eq!(
        ran.prints(&chosen(&sandbox))
            .prints("Kernel launch latency")
            .out
            .matches("Device:")
            .count(),
        1
    );
}

#[test]
fn debians_pyopencl_and_the_wheel_with_its_own_loader_run_on_one_device() {
    let mut sandbox = machine();
    let wheel = format!("{ROOT}/build/peers/pyopencl");
    for (path, home) in [("", "/usr/lib/python3"), (&wheel, &wheel)] {
        let ran = sandbox
            .set("PYTHONPATH", path)
            .shell(&format!("{RUN} /usr/bin/python3 '{ROOT}/tests/python/steered.py'"));
        assert_eq!(ran.lines()[0], format!("1 42 {}", chosen(&sandbox)));
        assert!(ran.lines()[1].starts_with(home), "{home} has no pyopencl; run `make setup test`");
    }
}

#[test]
fn boost_compute_runs_a_kernel_on_one_device() {
    let mut sandbox = machine();
    sandbox.set("BOOST", program("tests/c/unmodified_boost.cpp"));
    assert_eq!(
        sandbox.shell(&format!("{RUN} $BOOST")).lines(),
        [format!("1 42 {}", chosen(&sandbox))]
    );
}

fn four_ranks(line: &str) -> Vec<String> {
    let mut sandbox = Sandbox::real(&["pocl", "mesa"]);
    sandbox.set("POCL_DEVICES", "pthread pthread pthread pthread");
    sandbox.set("OMPI_ALLOW_RUN_AS_ROOT", "1").set("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    let ran =
        sandbox.shell(&format!("mpirun --mca plm isolated --oversubscribe -n 4 {line} | sort"));
    ran.lines().into_iter().map(String::from).collect()
}

#[test]
fn four_mpi_ranks_select_four_devices() {
    let devices: Vec<_> = four_ranks("$PROBE str type=cpu,index=rank")
        .iter()
        .map(|position| position[2..].to_owned())
        .collect();
    assert_eq!(devices, ["0", "1", "2", "3"]);
}

#[test]
fn four_mpi_ranks_are_each_steered_to_their_own_device() {
    // The devices are identical, so each rank tells its index in the driver's own list.
    let program = program("tests/c/index_in_driver.c");
    let seen = four_ranks(&format!("$TOOL run type=cpu,index=rank -- {}", program.display()));
    assert_eq!(
        seen,
        [
            "1 visible, number 0",
            "1 visible, number 1",
            "1 visible, number 2",
            "1 visible, number 3"
        ]
    );
}
