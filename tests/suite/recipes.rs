//! The manual's recipes, run as they are printed.

use crate::support::jobs::HOLD;
use crate::support::manual::{recipe, sorted, workstation};
use crate::support::sandbox::{Ran, Sandbox};
use crate::support::toolchain::{LIBRARY, ROOT, linking, must_succeed, program};

fn follow(sandbox: &Sandbox, heading: &str) -> Ran {
    sandbox.shell(&recipe("docs/steering.md", heading))
}

fn share(sandbox: &Sandbox, heading: &str) -> Ran {
    sandbox.shell(&recipe("docs/sharing.md", heading))
}

const ONLY_THE_CPU: [&str; 2] = ["Platform #0: Host", " `-- Device #0: CPU"];

#[test]
fn forcing_a_device_and_steering_a_suite_or_a_shell() {
    let mut sandbox = workstation();
    let ran = follow(&sandbox, "## Force a device");
    assert_eq!((&ran.quietly()[..2], ran.out.matches("Device #").count()), (&ONLY_THE_CPU[..], 6));
    assert_eq!(follow(&sandbox, "## Speed up a test suite").quietly(), ["Cards: [G0]"]);
    follow(&sandbox, "## Find a broken driver").exits(0).prints("G3");
    for (shell, heading) in [("sh", "whole shell"), ("fish", "### In fish"), ("tcsh", "### In csh")]
    {
        std::fs::write(sandbox.path("script"), recipe("docs/steering.md", heading) + "./program\n")
            .unwrap();
        let ran = sandbox.shell(&format!("{shell} script"));
        assert_eq!((&ran.quietly()[..2], ran.lines().len()), (&ONLY_THE_CPU[..], 4), "{shell}");
    }
    let by_hand = recipe("docs/steering.md", "## The layer by itself");
    sandbox.set("LIBRARY", LIBRARY);
    let ran = sandbox.shell(&by_hand.replace("/usr/local/lib/libopencl_target.so.0", "$LIBRARY"));
    assert_eq!(ran.quietly(), ONLY_THE_CPU);
}

#[test]
fn a_queue_of_jobs_and_gnu_parallel() {
    let all: Vec<_> = (1..=9).map(|number| format!("{number}.dat")).collect();
    let queue = share(&workstation(), "## A queue of jobs");
    assert_eq!(sorted(queue.complains("running ./job on G1")), all);
    assert_eq!(sorted(&share(&workstation(), "## GNU parallel")), all);
}

#[test]
fn one_gpu_per_rank() {
    let expected = ["[G0]", "[G0] [G1]", "[G1]", "[G2]", "[G2] [G3]", "[G3]"];
    let ran = share(&workstation(), "## One GPU per rank");
    assert_eq!(sorted(&ran), expected.map(|cards| format!("Cards: {cards}")));
}

#[test]
fn mpi_on_a_shared_server() {
    let script = [HOLD, "hold other type=gpu,index=free >/dev/null\n"].concat();
    let ran =
        workstation().shell(&(script + &recipe("docs/sharing.md", "## MPI on a shared server")));
    assert_eq!(sorted(&ran), ["Cards: [G1]", "Cards: [G2]"]);
}

#[test]
fn one_gpu_for_each_test_of_ctest() {
    let mut sandbox = workstation();
    let test = recipe("docs/sharing.md", "## ctest").replace("kernels", "test${number}");
    let project = format!(
        "cmake_minimum_required(VERSION 3.16)\nproject(tests C)\nenable_testing()
        add_executable(program {ROOT}/tests/c/occupy.c)\ntarget_link_libraries(program OpenCL)
        foreach(number RANGE 11)\n{}endforeach()\n",
        test.replace(">)", "> 200)")
    );
    let script = r#"echo "$PROJECT" >CMakeLists.txt; cmake -B out >/dev/null; cmake --build out >/dev/null
        cd out; ctest -j 6 | grep -o '100% tests passed'; ls -d G? shared 2>/dev/null; true"#;
    let ran = sandbox.set("PROJECT", project).shell(script);
    assert_eq!(ran.lines(), ["100% tests passed", "G0", "G1", "G2", "G3"]);
}

#[test]
fn one_gpu_for_each_worker_of_pytest_xdist() {
    let sandbox = workstation();
    let test = "import os, pytest
@pytest.mark.parametrize('number', range(8))
def test_card(number):
    assert os.system('echo $PYTEST_XDIST_WORKER $(./program) >>seen') == 0\n";
    std::fs::write(sandbox.path("test_cards.py"), test).unwrap();
    share(&sandbox, "## pytest-xdist").exits(0).prints("8 passed");
    let seen = sandbox.shell("sort -u seen | wc -l; cut -d ' ' -f 2- seen | sort -u");
    assert_eq!(seen.lines(), ["2", "Cards: [G0]", "Cards: [G1]"]);

    let too_many = recipe("docs/sharing.md", "## pytest-xdist").replace("2*popen", "3*popen");
    let impatient = sandbox.shell(&too_many.replace("run index=free", "run --wait 0 index=free"));
    assert!(!impatient.complains("no device was free").status.success());
}

#[test]
fn gpu_only_tests_in_ci() {
    let mut sandbox = Sandbox::real(&["pocl"]);
    sandbox.set("ONE", program("tests/c/one_device.c"));
    let prepare = r#"printf '#!/bin/sh\n$ONE gpu\n' >gpu-only-tests; chmod +x gpu-only-tests
        PATH=${TOOL%/*}:$PATH; "#;
    let recipe = recipe("docs/steering.md", "## GPU-only tests in CI");
    sandbox.shell(&format!("{prepare}{recipe}")).exits(0).prints("42 42 ");
}

/// sudo and containers start from a clean environment. This command then still finds our drivers.
const WRAP_COMMAND: &str = r#"mv bin/opencl-target bin/real
    printf '#!/bin/sh\nOCL_ICD_VENDORS=%s/vendors/ exec %s/bin/real "$@"\n' $PWD $PWD >bin/opencl-target
    chmod +x bin/opencl-target
    "#;

#[test]
fn sudo() {
    // sudo has a PATH of its own, on which a real installation would be.
    let recipe =
        recipe("docs/steering.md", "## sudo").replace("opencl-target", "bin/opencl-target");
    assert_eq!(
        workstation().shell_as_root(&[WRAP_COMMAND, &recipe].concat()).lines(),
        ["Cards: [G0]"]
    );
}

#[test]
fn containers() {
    // A mock of docker, which makes the namespaces that docker would.
    let docker = include_str!("../scripts/recipes/containers.sh");
    let recipe = recipe("docs/steering.md", "## Containers");
    let hold = "opencl-target run type=gpu,index=free -- sh -c 'touch held; exec sleep 100' &
        trap 'kill $!' EXIT; until_true '[ -e held ]'\n";
    let isolated = recipe.replace("--network host", "");
    let ran =
        workstation().shell_as_root(&[WRAP_COMMAND, docker, hold, &recipe, &isolated].concat());
    assert_eq!(ran.lines(), ["Cards: [G1]", "Cards: [G0]"]);
}

#[test]
fn the_readmes_line_of_c() {
    let sandbox = Sandbox::named("h100-behind-pocl");
    let line = recipe("README.md", "[Rust](docs/rust.md):");
    let program = format!(
        "#include <opencl_target.h>\nint main(void) {{ cl_platform_id platform; cl_device_id device;
        {line} char text[99]; opencl_target_describe(device, text, 99); puts(text); return status; }}"
    );
    std::fs::write(sandbox.path("program.c"), program).unwrap();
    must_succeed(&mut linking("c", |command| {
        command.arg(sandbox.path("program.c")).arg("-o").arg(sandbox.path("program"));
    }));
    sandbox.shell("./program").exits(0).prints("H100");
}

#[test]
fn the_first_program_of_the_c_page() {
    let mut sandbox = Sandbox::named("h100-behind-pocl");
    std::fs::write(sandbox.path("program.c"), recipe("docs/c-api.md", "# The C API")).unwrap();
    must_succeed(&mut linking("c", |command| {
        command.arg(sandbox.path("program.c")).arg("-o").arg(sandbox.path("program"));
    }));
    sandbox.shell("./program").quietly();
    sandbox
        .set("OPENCL_TARGET", "type=igpu")
        .shell("./program")
        .exits(1)
        .complains("no device matches");
}
