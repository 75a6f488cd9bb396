//! The proxy driver: a launched program sees exactly the chosen devices, under any loader.

use serde_json::json;

use crate::support::checks::{REAL_CASES, assert_enforced};
use crate::support::fake::{self, device, of, platform};
use crate::support::peers::{cuda_loader, everyday_loaders, newest_loader};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::{linking, must_succeed, program};

const NO_DEVICE: [&str; 1] = ["platforms: error -1001"];

fn three_pocl_devices() -> Sandbox {
    let mut sandbox = Sandbox::real(&["pocl", "rusticl", "oclgrind", "mesa"]);
    sandbox.set("POCL_DEVICES", "pthread basic pthread");
    sandbox
}

#[test]
fn real_drivers_show_one_device_that_runs_a_kernel_under_every_loader() {
    assert_enforced(&mut three_pocl_devices(), &everyday_loaders(), &REAL_CASES);
}

#[test]
fn a_program_may_bring_cudas_loader_by_its_runpath() {
    let sandbox = three_pocl_devices();
    must_succeed(&mut linking("c", |command| {
        command.arg("tests/c/one_device.c").arg("-o").arg(sandbox.path("own"));
        command.arg(format!("-Wl,-rpath,{}", cuda_loader().parent().unwrap().display()));
    }));
    let ran = sandbox.shell("ldd own | grep -c cuda_opencl; $TOOL run name=basic -- ./own");
    assert!(ran.exits(0).out.starts_with("1\n42 42 basic"), "{ran:?}");
}

/// What `unmodified.c` must print for each way of not naming a device, if `Cards: [B]` is chosen.
#[track_caller]
fn assert_only_b(sandbox: &Sandbox) {
    let ran = sandbox.shell("$TOOL run name=B -- sh -c '$SHOW; $SHOW defaults'");
    assert_eq!(ran.quietly()[0], "Cards: [B]");
    ran.prints("default: [B]\n").prints("context of all: [B]\n").prints("accelerators: error -1\n");
    assert!(!ran.out.contains("[A]") && !ran.out.contains("[C]"), "{ran:?}");
}

#[test]
fn any_kind_of_table_is_hooked_under_every_loader() {
    let [new, mut old, mut tagged, mut exporting] = [(); 4].map(|()| fake::cards(&["A", "B", "C"]));
    old["platforms"][0]["version"] = json!("OpenCL 1.0 old");
    tagged["is_icd2"] = json!(true);
    exporting["only_exports"] = json!(true);
    for machine in [new, old, tagged, exporting] {
        let mut sandbox = Sandbox::playing(&machine);
        for loader in everyday_loaders() {
            assert_only_b(sandbox.use_loader(&loader));
            let is_asked_by_name = machine["is_icd2"] == true && loader == newest_loader();
            assert_eq!(sandbox.take_log().contains("dispatch data set"), is_asked_by_name);
        }
    }
}

#[test]
fn platforms_and_devices_come_best_first_under_every_loader() {
    let sized = |name, bytes: u64| device(name, "gpu", json!({"global_mem_bytes": bytes << 30}));
    let mut sandbox = Sandbox::playing(&of(&[platform("Many", &[sized("A", 1), sized("B", 2)])]));
    sandbox.add_fake("best", &of(&[platform("Best", &[sized("C", 8)])]));
    sandbox.unset("OCL_ICD_PLATFORM_SORT").set("OCL_ICD_DEFAULT_PLATFORM", "1");
    for loader in everyday_loaders() {
        let ran = sandbox.use_loader(&loader).shell("$TOOL run --all type=gpu -- $SHOW");
        assert_eq!(ran.quietly(), ["Best: [C]", "Many: [B] [A]"], "{loader:?}");
    }
}

#[test]
fn each_of_several_loaders_in_one_process_sees_the_choice() {
    let mut sandbox = Sandbox::three_drivers();
    let loaders: Vec<_> = everyday_loaders().iter().map(|it| it.display().to_string()).collect();
    sandbox.set("LOADERS", program("tests/c/loaders.c")).set("PYOPENCL_HOME", "/nonexistent");
    let ran = sandbox.shell(&format!("$TOOL run name=B -- $LOADERS {}", loaders.join(" ")));
    assert_eq!(ran.quietly(), ["1111"; 2]);
}

#[test]
fn a_table_is_left_alone_when_nothing_is_to_be_hidden() {
    let mut sandbox = Sandbox::real(&["pocl", "oclgrind"]);
    let ran = sandbox.set("INDEX", program("tests/c/index_in_driver.c"));
    assert_eq!(ran.shell("$TOOL run type=cpu -- $INDEX").quietly(), ["1 visible, number 0"]);
}

#[test]
fn no_twin_takes_the_place_of_a_card_that_has_gone() {
    let card = |size: u64, faults: &[&str]| {
        device("RX 580", "gpu", json!({"global_mem_bytes": size << 30, "faults": faults}))
    };
    let (big, small, broken) = (card(8, &[]), card(4, &[]), card(8, &["clGetDeviceInfo fail -33"]));
    // The cards at the launch, the target, the cards afterwards, and whether the choice holds.
    for (before, target, after, holds) in [
        ([&big, &small], "type=gpu", &[&small][..], false),
        ([&big, &small], "type=gpu", &[&small, &big], true),
        ([&big, &small], "type=gpu", &[&big], true),
        ([&big, &big], "index=0", &[&big], false),
        ([&big, &big], "index=0", &[&broken, &big], false),
        ([&big, &big], "index=1", &[&broken, &big], true),
        ([&broken, &big], "type=gpu", &[&big, &broken], false),
    ] {
        let machine =
            |cards: &[&_]| of(&[platform("Mesa", &Vec::from_iter(cards.iter().copied().cloned()))]);
        let sandbox = Sandbox::playing(&machine(&before));
        sandbox.shell(&format!("$TOOL env {target} >settings")).exits(0);
        sandbox.add_fake("fake", &machine(after));
        let ran = sandbox.shell(". ./settings; $PROBE all '' find memory\\>6GB");
        if holds {
            assert_eq!(ran.quietly(), ["1 0:0", "0:0"]);
        } else {
            assert_eq!(ran.complains("hides every device").lines()[0], "CL_DEVICE_NOT_FOUND 0");
            sandbox.shell(". ./settings; $TOOL list").prints("hides every device");
        }
    }
}

#[test]
fn a_card_that_was_not_ready_is_seen_at_the_next_launch() {
    let sandbox = Sandbox::three_drivers();
    for (cards, seen) in [(&[][..], "Host: [CPU]"), (&["A"], "Cards: [A]"), (&[], "Host: [CPU]")] {
        sandbox.add_fake("cards", &fake::cards(cards));
        assert_eq!(sandbox.shell("$TOOL run type!=accelerator -- $SHOW").quietly(), [seen]);
    }
}

#[test]
fn a_program_sees_no_device_once_our_file_or_the_driver_is_removed() {
    for loader in everyday_loaders() {
        let mut sandbox = Sandbox::three_drivers();
        let script = "cp $TOOL ${TOOL%/*}/*proxy.so .
            ./opencl-target run name=B -- sh -c 'rm *proxy.so; $SHOW'";
        assert_eq!(sandbox.use_loader(&loader).shell(script).lines(), NO_DEVICE);
        let ran = sandbox.shell("$TOOL run name=B -- sh -c 'rm cards.so; $SHOW'");
        assert_eq!(ran.complains("cards.so").lines(), NO_DEVICE);
    }
}

#[test]
fn the_choice_holds_when_the_program_changes_its_user_binding_or_limits() {
    let mut sandbox = three_pocl_devices();
    // A command in a private folder, with its proxy beside it and then without.
    let script = include_str!("../scripts/proxy/the_choice_holds_when_the_program_changes.sh");
    let ran = sandbox.set("POCL_CACHE_DIR", sandbox.path("tmp")).shell_as_root(script);
    let is_one_pthread =
        |line: &&str| line.contains(": [pthread") && line.matches('[').count() == 1;
    assert_eq!(ran.quietly().into_iter().filter(is_one_pthread).count(), 2, "{ran:?}");
}

#[test]
fn an_installed_command_writes_nothing_and_a_lone_one_puts_its_proxy_somewhere_safe() {
    let sandbox = Sandbox::three_drivers();
    let script = include_str!("../scripts/proxy/an_installed_command_writes_nothing.sh");
    let ran = sandbox.shell(script);
    let at = |dir| format!("Cards: [B] {}", sandbox.path(dir).display());
    let home = at(".local/share/opencl-target");
    assert_eq!(ran.quietly()[..3], [at("libexec/opencl_target"), home.clone(), home]);
    assert!(ran.quietly()[3].contains("tmp/opencl-target-proxy-"), "{ran:?}");
}

#[test]
fn as_presents_a_cpu_to_a_program_that_wants_only_gpus() {
    let mut sandbox = three_pocl_devices();
    sandbox.set("ONE", program("tests/c/one_device.c"));
    for loader in everyday_loaders() {
        let ran = sandbox.use_loader(&loader).shell("$TOOL run --as gpu name=basic -- $ONE gpu");
        assert!(ran.exits(0).out.starts_with("42 42 basic"), "{ran:?}");
    }
    sandbox.shell("$TOOL run name=basic -- $ONE gpu").exits(2);

    let script = r#"eval "$($TOOL env --as accelerator --all type=gpu)"
        $TOOL run type=accelerator,index=1 -- $SHOW defaults"#;
    Sandbox::three_drivers()
        .shell(script)
        .prints("accelerators: [B]\n")
        .prints("cpu context: error -1");
}

#[test]
fn a_hooked_table_is_as_read_only_as_it_was() {
    let mut old = fake::cards(&["A", "B"]);
    old["platforms"][0]["version"] = json!("OpenCL 1.0 old");
    let mut sandbox = Sandbox::playing(&old);
    let program = "import ctypes
ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
print([line.split()[1:3] for line in open('/proc/self/maps') if 'fake.so' in line])";
    let script = r#"python3 -c "$PROGRAM"; $TOOL run name=B -- python3 -c "$PROGRAM""#;
    let ran = sandbox.set("PROGRAM", program).shell(script);
    assert_eq!(ran.prints("rw-p").lines()[0], ran.lines()[1]);
}

#[test]
fn a_context_from_a_type_keeps_the_callers_properties() {
    let mut sandbox = Sandbox::real(&["pocl"]);
    sandbox
        .set("POCL_DEVICES", "pthread basic")
        .set("TRY", program("tests/c/context_properties.c"));
    let alone = sandbox.shell("$TRY");
    assert_eq!((alone.lines()[0], alone.lines()[2]), ("kept", "error -64"));
    assert_eq!(sandbox.shell("$TOOL run name=basic -- $TRY").lines(), alone.lines());
}

#[test]
fn a_script_that_resets_the_loaders_variables_does_not_undo_the_choice() {
    let system = everyday_loaders().remove(0);
    for loader in [system, newest_loader()] {
        let mut sandbox = Sandbox::three_drivers();
        let reset = |sandbox: &Sandbox, settings: &str, program: &str| {
            sandbox.shell(&format!("$TOOL run name=B -- env {settings} {program}"))
        };
        sandbox.use_loader(&loader);
        let everything = "OCL_ICD_VENDORS=vendors/ OCL_ICD_FILENAMES=./host.so";
        let ran = reset(&sandbox, everything, "sh -c '$SHOW; $SHOW defaults'");
        assert_eq!(ran.lines()[0], "Cards: [B]", "{loader:?} {ran:?}");
        ran.complains("OCL_ICD_VENDORS was changed");
        ran.prints("its devices: [B]\n").prints("cpu context: error -1");
        reset(&sandbox, everything, "$TOOL run type=cpu -- $SHOW").exits(1);
        assert_eq!(reset(&sandbox, "OCL_ICD_FILENAMES=./host.so", "$SHOW").lines(), ["Cards: [B]"]);
        let ran = reset(&sandbox, "OCL_ICD_VENDORS=./host.so OCL_ICD_FILENAMES=./host.so", "$SHOW");
        assert_eq!(ran.complains("no longer leads to the chosen driver").lines(), NO_DEVICE);
        let ran = reset(&sandbox, "-u OPENCL_TARGET_CHOSEN", "$SHOW");
        assert_eq!(
            ran.complains("OPENCL_TARGET_CHOSEN hides every device: it is not set").lines(),
            NO_DEVICE
        );
    }
    let script = "$TOOL run name=basic -- env OCL_ICD_VENDORS=/etc/OpenCL/vendors clinfo -l";
    let ran = three_pocl_devices().shell(script);
    assert!(ran.lines().len() == 2 && ran.lines()[1].contains("basic"), "{ran:?}");
}
