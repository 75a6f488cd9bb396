//! The layer, set up by hand.

use serde_json::json;

use crate::support::fake;
use crate::support::sandbox::{Ran, Sandbox};
use crate::support::toolchain::LIBRARY;

fn seen(mut sandbox: Sandbox, visible: &str, arguments: &[&str]) -> Ran {
    sandbox.set("OPENCL_LAYERS", LIBRARY).set("OPENCL_TARGET_VISIBLE", visible);
    sandbox.run_c("tests/c/unmodified.c", arguments)
}

fn laptop() -> Sandbox {
    Sandbox::named("laptop-three-platforms")
}

const CPU: &str = "[Intel(R) Core(TM) i7-5700HQ CPU @ 2.70GHz]";

#[test]
fn platforms_come_in_the_order_of_their_best_match() {
    let expected = [
        "NVIDIA CUDA: [GeForce GTX 970M]",
        &format!("Intel(R) OpenCL: [Intel(R) HD Graphics 5600] {CPU}"),
    ];
    assert_eq!(seen(laptop(), "vendor!=GenuineIntel", &[]).quietly(), expected);
    assert_eq!(seen(laptop(), "CUDA", &[]).quietly(), expected[..1]);
}

#[test]
fn unset_it_passes_everything_through() {
    let mut sandbox = Sandbox::named("pocl-0-14-threadripper");
    let without = sandbox.run_c("tests/c/unmodified.c", &[]);
    let with = sandbox.set("OPENCL_LAYERS", LIBRARY).run_c("tests/c/unmodified.c", &[]);
    assert_eq!((with.quietly(), with.quietly().len()), (without.quietly(), 3));
}

#[test]
fn malformed_or_unmatched_it_shows_nothing_and_says_why() {
    for (visible, why) in [
        ("tpye=gpu", "did you mean"),
        ("nvidia", "Try vendor=nvidia"),
        ("1", "index=1"),
        ("index=free", "opencl-target run"),
    ] {
        let ran = seen(laptop(), visible, &[]);
        assert_eq!(
            ran.complains("OPENCL_TARGET_VISIBLE").complains(why).lines(),
            ["platforms: error -1001"]
        );
    }
}

#[test]
fn no_default_leaks_a_hidden_device() {
    let gpu = "[GeForce GTX 970M]";
    let expected = [
        "null platform: NVIDIA CUDA".into(),
        format!("its devices: {gpu}"),
        format!("default: {gpu}"),
        "accelerators: error -1".into(),
        "no type: error -31".into(),
        format!("context of all: {gpu}"),
        format!("default context: {gpu}"),
        format!("cpu context: {CPU}"),
    ];
    assert_eq!(
        seen(laptop(), "name!=HD Graphics, platform!=AMD", &["defaults"]).quietly(),
        expected
    );

    let second_of_its_platform = seen(laptop(), "position=0:1", &["defaults"]);
    assert_eq!(second_of_its_platform.out.matches(&format!(": {CPU}\n")).count(), 5);
}

#[test]
fn real_drivers_get_a_default_device() {
    let ran = seen(Sandbox::real(&["pocl", "rusticl"]), "name=llvmpipe", &["defaults"]);
    ran.exits(0).prints("default: [llvmpipe").prints("default context: [llvmpipe");
}

#[test]
fn an_index_is_applied_once_by_each_variable() {
    let mut sandbox = Sandbox::named("nvidia-10x-rtx2080ti");
    sandbox.set("OPENCL_LAYERS", LIBRARY).set("OPENCL_TARGET_VISIBLE", "pci!=1a:00.0");
    sandbox
        .set("OPENCL_TARGET", "index=1")
        .probe(&["env", "describe 200"])
        .prints("0:1\n")
        .prints("PCI 1c:00.0");
}

#[test]
fn a_driver_may_call_back_into_the_loader() {
    let mut machine = fake::machine("h100-behind-pocl");
    machine["platforms"][0]["faults"] = json!(["clGetDeviceIDs callback 0"]);
    let mut sandbox = Sandbox::playing(&machine);
    sandbox.set("OPENCL_LAYERS", LIBRARY).set("OPENCL_TARGET_VISIBLE", "type=gpu");
    assert_eq!(
        sandbox.shell("timeout 20 $SHOW").quietly(),
        ["NVIDIA CUDA: [NVIDIA H100 80GB HBM3]"]
    );
    assert!(sandbox.take_log().contains("called-back 2"));
}

#[test]
fn each_loader_in_a_process_is_served_or_shown_nothing() {
    let mut sandbox = Sandbox::named("nvidia-10x-rtx2080ti");
    sandbox.set("OPENCL_LAYERS", LIBRARY).set("OPENCL_TARGET_VISIBLE", "index=3");
    let script = "loader=$(ldd $SHOW | awk '/libOpenCL/ { print $3 }')
        for n in 1 2 3 4 5 6 7 8 9; do cp $loader $n.loader; done
        $LOADERS ./*.loader";
    sandbox.set("LOADERS", crate::support::toolchain::program("tests/c/loaders.c"));
    assert_eq!(sandbox.shell(script).complains("at most 8 loaders").lines(), ["111111110"; 2]);
}

#[test]
fn only_discovery_is_hooked_whatever_the_tables_length() {
    let mut sandbox = Sandbox::new();
    let hooks = |sandbox: &Sandbox, entries| {
        crate::support::checks::under_valgrind(sandbox, "tests/c/layer_table.c", &[entries])
            .quietly()
            .concat()
    };
    assert_eq!(hooks(&sandbox, "150"), "0 hooks, 0 of them for discovery");
    sandbox.set("OPENCL_TARGET_VISIBLE", "type=gpu");
    assert_eq!(hooks(&sandbox, "149"), "7 hooks, 7 of them for discovery");
    assert_eq!(hooks(&sandbox, "70"), "5 hooks, 5 of them for discovery");
}

#[test]
fn threads_race_the_first_call_through_the_layer() {
    let mut sandbox = Sandbox::real(&["pocl"]);
    sandbox.set("OPENCL_LAYERS", LIBRARY).set("OPENCL_TARGET_VISIBLE", "type=cpu");
    assert_eq!(sandbox.run_c("tests/c/stress.c", &["threads", "64"]).quietly(), ["ok"]);
}
