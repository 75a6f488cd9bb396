//! The tests that need large packages. `make test-systems` fetches those, and runs these.

use std::path::PathBuf;

use crate::support::checks::{REAL_CASES, assert_enforced};
use crate::support::fake;
use crate::support::jobs::HOLD;
use crate::support::manual::{recipe, sorted, workstation};
use crate::support::peers::{everyday_loaders, loader_in};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::{ROOT, built, program};

/// Khronos's loader as Intel builds it, and conda's ocl-icd 2.3.4, which knows `cl_khr_icd` 2.0.
fn further_loaders() -> Vec<PathBuf> {
    vec![loader_in("khronos"), loader_in("conda-pocl/lib")]
}

fn with_system_drivers() -> Sandbox {
    let mut sandbox = Sandbox::real(&["pocl"]);
    sandbox.set("OPENCL_VENDOR_PATH", sandbox.path("vendors")).unset("OCL_ICD_VENDORS");
    sandbox.set("ONE", program("tests/c/one_device.c"));
    sandbox
}

fn with_intels_gpu_driver(mut sandbox: Sandbox) -> Sandbox {
    let lib = built("peers/intel-gpu/usr/lib/x86_64-linux-gnu");
    sandbox.add_icd("intel", lib.join("intel-opencl/libigdrcl.so").to_str().unwrap());
    sandbox.set("LD_LIBRARY_PATH", lib);
    sandbox
}

#[test]
#[ignore = "make test-systems runs it"]
fn every_further_loader_and_driver_shows_one_device() {
    let mut sandbox = Sandbox::real(&["pocl", "rusticl", "oclgrind"]);
    sandbox.set("POCL_DEVICES", "pthread basic pthread");
    assert_enforced(&mut sandbox, &further_loaders(), &REAL_CASES);

    sandbox.add_icd("pocl", built("peers/conda-pocl/lib/libpocl.so.2").to_str().unwrap());
    let intel = built("peers/conda-intel/lib/intel-ocl-cpu/libintelocl.so");
    sandbox.add_icd("intel", intel.to_str().unwrap());
    // Conda's PoCL links its kernels with the environment's own tools.
    sandbox.set("PATH", format!("{}:/usr/bin:/bin", built("peers/conda-pocl/bin").display()));
    let cases = [("name=minimal", "cpu-minimal"), ("platform=intel", "")];
    assert_enforced(&mut sandbox, &[everyday_loaders(), further_loaders()].concat(), &cases);
}

#[test]
#[ignore = "make test-systems runs it"]
fn a_wheels_own_pocl_is_shown_only_if_it_is_chosen() {
    let mut sandbox = Sandbox::real(&["pocl", "oclgrind"]);
    sandbox.set("PYTHONPATH", built("peers/pyopencl-with-pocl"));
    let count = "/usr/bin/python3 -c 'import pyopencl; print(len(pyopencl.get_platforms()))'";
    assert_eq!(sandbox.shell(count).lines(), ["3"]);
    let steered =
        format!("$TOOL run type=emulator -- /usr/bin/python3 '{ROOT}/tests/python/steered.py'");
    assert_eq!(sandbox.shell(&steered).lines()[0], "1 42 Oclgrind Simulator");

    // That PoCL's compiler is too old for some processors, so it is only listed.
    let versions = count.replace(
        "len(pyopencl.get_platforms())",
        "[it.version for it in pyopencl.get_platforms()]",
    );
    let ran = sandbox.shell(&format!("rm vendors/*; $TOOL run type=cpu -- {versions}"));
    assert!(ran.lines()[0].contains("PoCL 3.0") && !ran.out.contains("', '"), "{ran:?}");
}

#[test]
#[ignore = "make test-systems runs it"]
fn condas_intel_runtime_can_be_launched_beside_debians_pocl() {
    let mut sandbox = with_system_drivers();
    sandbox.set("CONDA_PREFIX", built("peers/conda-intel"));
    for (target, platform) in [("type=cpu", "Intel(R) OpenCL: ["), ("platform=pocl", "Portable")] {
        let ran = sandbox.shell(&format!("$TOOL run {target} -- sh -c '$SHOW; $ONE'"));
        assert!(
            ran.quietly()[0].starts_with(platform) && ran.lines()[1].starts_with("42 42"),
            "{ran:?}"
        );
    }
    // The same, where the loader is told of both and has to be asked for their order.
    sandbox.shell("cp $CONDA_PREFIX/etc/OpenCL/vendors/*.icd vendors").exits(0);
    sandbox.unset("CONDA_PREFIX").shell("$TOOL list | grep -c cpu").prints("2");
    sandbox.shell("$TOOL run platform=intel,position!=9:9 -- $ONE").exits(0).prints("42 42");
}

#[test]
#[ignore = "make test-systems runs it"]
fn a_conda_environment_keeps_its_own_pocl_activated_or_not() {
    let mut sandbox = with_system_drivers();
    let micromamba = std::env::var("PATH").unwrap();
    sandbox.set("PREFIX", built("peers/conda-pocl")).set("OUTER_PATH", micromamba);
    let script = include_str!("../scripts/large/a_conda_environment_keeps_its_own_pocl.sh");
    let (system, own) = ("PoCL 3.1", "PoCL 7.1");
    assert_eq!(sandbox.shell(script).lines(), [system, own, own, own, own, system, "42 42 cpu"]);
}

#[test]
#[ignore = "make test-systems runs it"]
fn intels_gpu_driver_without_its_gpu_is_no_failure() {
    let sandbox = with_intels_gpu_driver(Sandbox::real(&["pocl"]));
    sandbox.shell("$TOOL run type=any -- true").quietly();
    sandbox
        .tool(&["which", "type=gpu"])
        .exits(1)
        .complains("intel.icd: the driver offers no platform");
}

#[test]
#[ignore = "make test-systems runs it"]
fn opencv_takes_a_cpu_that_is_presented_as_a_gpu() {
    let mut sandbox = Sandbox::real(&["pocl"]);
    sandbox.set("PYTHONPATH", built("peers/opencv")).set("POCL_CACHE_DIR", "kernels");
    let run = |options| {
        sandbox.shell(&format!(
            "$TOOL run {options} -- /usr/bin/python3 '{ROOT}/tests/python/opencv_on_a_gpu.py'"
        ))
    };
    assert_eq!(run("type=cpu").lines(), ["no OpenCL"]);
    run("--as gpu type=cpu").exits(0).prints("True pthread");
    // PoCL compiles a kernel for the processor only when it is launched.
    sandbox.shell("find kernels -name 'KF.so'").prints("KF.so");
}

#[test]
#[ignore = "make test-systems runs it"]
fn a_probe_that_is_stopped_for_longer_than_the_default_timeout_is_not_hung() {
    let sandbox = Sandbox::new();
    let mut cards = fake::cards(&["A"]);
    cards["faults"] = serde_json::json!(["load stall 0", "load spin 300"]);
    sandbox.add_fake("cards", &cards);
    let script = "$TOOL run name=A -- $SHOW & until_true 'grep -qs process log'
        probe=$(sed -n 's/^process //p' log); kill -STOP $probe; sleep 31; kill -CONT $probe; wait $!";
    assert_eq!(sandbox.shell(script).quietly(), ["Cards: [A]"]);
}

#[test]
#[ignore = "make test-systems runs it"]
fn under_a_real_slurm_each_rank_gets_its_own_card_or_the_launch_is_refused() {
    let mut sandbox = workstation();
    sandbox.unset("OMPI_MCA_plm");
    std::fs::write(sandbox.path("job.sh"), recipe("docs/sharing.md", "## Slurm")).unwrap();
    let script = format!(
        r#". '{ROOT}/tests/slurm.sh'
        run='opencl-target run type=gpu,index=rank --'
        batch() {{ sbatch -Q -W -o batch.out -e batch.err "$@"; cat batch.out; }}
        batch job.sh | sed 's/^/sbatch /'
        batch -n 4 --wrap "mpirun --bind-to none $run ./program" | sed 's/^/mpirun /'
        srun -n 4 $run ./program | sed 's/^/srun /'
        srun -n 4 opencl-target run type=gpu,index=free -- sh -c './program; sleep 2' | sed 's/^/free /'
        salloc -Q -n 4 srun $run ./program | sed 's/^/salloc /'
        batch -n 4 --wrap "$run srun ./program; echo refused \$?"
        salloc -Q -n 4 $run srun ./program; echo refused $?
        salloc -Q -n 4 srun --interactive --preserve-env sh -c "$run srun ./program"; echo refused $?"#
    );
    let ways = ["free", "mpirun", "salloc", "sbatch", "srun"];
    let own = ways.iter().flat_map(|way| (0..4).map(move |card| format!("{way} Cards: [G{card}]")));
    let mut expected: Vec<_> = own.chain(["refused 2"; 3].map(String::from)).collect();
    expected.sort_unstable();
    assert_eq!(sorted(&sandbox.shell_as_root(&script)), expected);
}

#[test]
#[ignore = "make test-systems runs it"]
fn intels_gpu_driver_has_its_cards_and_tiles_chosen_saved_and_claimed() {
    let mut sandbox = with_intels_gpu_driver(Sandbox::new());
    // The driver then simulates two cards of two tiles each.
    sandbox.set("NEOReadDebugKeys", "1").set("SetCommandStreamReceiver", "1");
    sandbox.set("ProductFamilyOverride", "pvc").set("CreateMultipleRootDevices", "2");
    sandbox.set("CreateMultipleSubDevices", "2");
    let script = include_str!("../scripts/large/intels_gpu_driver_has_its_cards.sh");
    let ran = sandbox.shell_in_own_network(&[HOLD, script].concat());
    let expected = "same|0:0|1 1 0:0 NONE|1.0,1.1 1 0:0 NONE|0 NONE NONE|1.1 NONE 1 0:0|1.0 NONE NONE|\
        1 0:3|0.0 free|0.1 busy|0 busy|1.0 busy|1 busy";
    assert_eq!(ran.lines().join("|"), expected.replace("NONE", "CL_DEVICE_NOT_FOUND 0"));
}

#[test]
#[ignore = "make test-systems runs it"]
fn under_slurms_gres_a_job_stays_on_the_cards_that_it_was_given() {
    let sandbox = workstation();
    let mut machine = fake::many_gpus(4);
    for (number, gpu) in
        machine["platforms"][0]["devices"].as_array_mut().unwrap().iter_mut().enumerate()
    {
        (gpu["name"], gpu["obeys_cuda"]) = (format!("G{number}").into(), true.into());
    }
    sandbox.add_fake("fake", &machine);
    let script = format!(
        r#". '{ROOT}/tests/slurm.sh'
        srun -n 4 --gres=gpu:4 --gpu-bind=mask_gpu:0x3,0xc,0x3,0xc opencl-target run --wait 1 type=gpu,index=free -- \
            sh -c './program; sleep 2' | sort | grep -o G. | xargs
        srun -n 1 --gres=gpu:1 sh -c 'touch held; exec sleep 100' & until_true '[ -e held ]'
        eval "$(opencl-target env type=gpu)"; ./program
        srun -n 1 --gres=gpu:1 ./program
        {}kill $!; wait $!; true"#,
        recipe("docs/sharing.md", "### After `env`")
    );
    let ran = sandbox.shell_as_root(&script);
    let expected =
        ["G0 G1 G2 G3", "NVIDIA CUDA: [G0]", "platforms: error -1001", "NVIDIA CUDA: [G1]"];
    assert_eq!(ran.complains("is no longer there").lines(), expected, "{ran:?}");
}

#[test]
#[ignore = "make test-systems runs it"]
fn tox_keeps_the_choice_with_the_recipe() {
    let mut sandbox = Sandbox::three_drivers();
    let rest = "skip_install = true\nallowlist_externals = *\ncommands = ";
    let settings = recipe("docs/steering.md", "## tox") + rest;
    let show = program("tests/c/unmodified.c");
    std::fs::write(sandbox.path("tox.ini"), settings + show.to_str().unwrap()).unwrap();
    let script = "$TOOL run name=B -- /usr/bin/python3 -m tox -q | grep :.*.[[]";
    assert_eq!(sandbox.set("PYTHONPATH", built("peers/tox")).shell(script).lines(), ["Cards: [B]"]);
}

#[test]
#[ignore = "make test-systems runs it"]
fn piglits_context_tests_pass_under_run_wherever_they_pass_alone() {
    let piglit = built("peers/piglit/usr/lib/x86_64-linux-gnu/piglit");
    let mut passes = 0;
    for driver in ["pocl", "rusticl", "oclgrind"] {
        let mut sandbox = Sandbox::real(&[driver]);
        sandbox.set("LD_LIBRARY_PATH", piglit.join("lib")).set("POCL_DEVICES", "pthread basic");
        for test in
            ["cl-api-create-context-from-type", "cl-api-create-context", "cl-api-get-device-ids"]
        {
            let test = piglit.join("bin").join(test).display().to_string();
            if sandbox.shell(&test).out.contains(r#""result": "pass""#) {
                sandbox
                    .shell(&format!("$TOOL run type=any -- {test}"))
                    .prints(r#""result": "pass""#);
                passes += usize::from(test.ends_with("from-type"));
            }
        }
    }
    assert!(passes > 0);
}
