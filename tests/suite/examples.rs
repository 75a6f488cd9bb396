//! The programs in `c_examples`.

use crate::support::sandbox::Sandbox;

#[test]
fn vector_addition_is_right_on_real_drivers() {
    let sandbox = Sandbox::real(&["pocl", "rusticl", "oclgrind", "mesa"]);
    for (target, platform) in
        [("PoCL", "Portable"), ("platform=rusticl", "rusticl"), ("name=Oclgrind", "Oclgrind")]
    {
        for source in ["c_examples/vector_add.c", "c_examples/vector_add.cpp"] {
            sandbox
                .run_c(source, &[target])
                .exits(0)
                .prints("1024 sums are right")
                .prints(platform);
        }
    }
    sandbox
        .run_c("c_examples/vector_add.cpp", &["type=gpu"])
        .exits(1)
        .complains("no device matches");
}

#[test]
fn boost_compute_takes_our_device() {
    let ran =
        Sandbox::real(&["pocl", "oclgrind"]).run_c("c_examples/boost_compute.cpp", &["type=cpu"]);
    ran.exits(0).prints("= 5050").prints("Portable");
}

#[test]
fn devices_are_listed_and_the_best_gpu_found() {
    let sandbox = Sandbox::named("laptop-three-platforms");
    let listed = sandbox.run_c("c_examples/list_devices.c", &[]);
    assert_eq!(listed.quietly().len(), 3);
    assert_eq!(
        sandbox.run_c("c_examples/first_gpu.c", &[]).prints("GTX 970M").quietly(),
        listed.quietly()[..1]
    );
    Sandbox::named("oclgrind").run_c("c_examples/first_gpu.c", &[]).exits(1);
}

#[test]
fn a_1_2_call_is_guarded_on_an_old_device() {
    let mut sandbox = Sandbox::named("opencl-1-0-beside-1-2");
    let source = "c_examples/mixed_versions.c";
    sandbox
        .run_c(source, &[])
        .exits(0)
        .prints("new enough: Intel")
        .prints("too old to retain: GeForce");
    sandbox.set("OPENCL_TARGET", "type=cpu").run_c(source, &[]).exits(0).prints("retained: Intel");
}

#[test]
fn gl_sharing_falls_back_to_a_plain_context() {
    let example = crate::support::toolchain::program("c_examples/gl_sharing.c");
    let ran = Sandbox::real(&["pocl"]).run("xvfb-run", &["-a", example.to_str().unwrap()]);
    ran.exits(0).prints("OpenGL read 256 squares, copied from pthread");
}
