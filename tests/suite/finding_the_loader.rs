//! The loader is found at run time.

use crate::support::peers::everyday_loaders;
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::{LIBRARY, built, compiler, must_succeed, shared_object};

/// Builds `own_loader.c` as `shared` and as `static`, with no loader on either command line.
fn with_programs(mut sandbox: Sandbox) -> Sandbox {
    for (name, library) in [("shared", LIBRARY.into()), ("static", built("libopencl_target.a"))] {
        let mut link = compiler(vec!["cc".into()]);
        link.args(["-rdynamic", "tests/c/own_loader.c"])
            .arg(library)
            .arg("-o")
            .arg(sandbox.path(name));
        must_succeed(link.arg(format!("-Wl,-rpath,{}", built("").display())));
    }
    sandbox.set("PYOPENCL_HOME", "/nonexistent");
    sandbox
}

#[test]
fn a_process_gets_handles_of_the_loader_that_it_opened_or_else_of_the_systems() {
    let mut sandbox = with_programs(Sandbox::named("oclgrind"));
    for program in ["./shared", "./static"] {
        assert_eq!(sandbox.run(program, &[]).quietly(), ["CL_SUCCESS found"]);
    }
    // A second loader would load and ask the driver again.
    for loader in everyday_loaders() {
        for program in ["./shared", "./static"] {
            sandbox.take_log();
            let ran = sandbox.set("LD_DEBUG", "files").run(program, &[loader.to_str().unwrap()]);
            assert_eq!(ran.lines(), ["CL_SUCCESS found"]);
            let started = ran
                .err
                .lines()
                .filter(|it| it.contains("calling init") && it.contains("libOpenCL"));
            assert_eq!(started.count(), 1, "{loader:?}");
        }
    }
}

#[test]
fn everything_starts_and_says_why_in_a_root_with_no_loader() {
    let sandbox = with_programs(Sandbox::new());
    let prepare = r#"mkdir root; cp shared static $TOOL ${TOOL%/*}/*proxy.so root
        ldd root/* | grep -o '[[:space:]]/[^ ]*' | xargs cp -n --parents -t root
        find root -name 'libOpenCL*' | wc -l"#;
    assert_eq!(sandbox.shell(prepare).lines(), ["0"]);
    let inside = |line: &str| sandbox.shell_as_root(&format!("/usr/sbin/chroot root {line}"));
    let missing = "the OpenCL loader, libOpenCL.so.1, is missing";
    for program in ["/shared", "/static"] {
        assert_eq!(inside(program).complains(missing).lines(), ["CL_DEVICE_NOT_FOUND none"]);
    }
    for action in ["--help", "--version", "completions bash", "manual", "env --undo"] {
        inside(&format!("/opencl-target {action}")).quietly();
    }
    for action in ["list", "which", "run type=any -- /static", "env type=any"] {
        inside(&format!("/opencl-target {action} 2>&1")).exits(1).prints(missing);
    }
}

const REFUSAL: &str = "which is a driver rather than an OpenCL loader";

#[test]
fn a_library_that_is_itself_a_driver_is_listed_and_not_steered() {
    let mut sandbox = Sandbox::three_drivers();
    // As on Mali boards, it exports the OpenCL functions and reads no .icd file.
    sandbox.use_loader("/usr/lib/oclgrind/liboclgrind-rt.so".as_ref());
    for action in ["run --verbose type=cpu -- echo started", "env type=cpu"] {
        let ran = sandbox.shell(&format!("$TOOL {action}"));
        assert!(!ran.exits(3).complains(REFUSAL).out.contains("started"));
    }
    let listing = sandbox.tool(&["list", "--json"]).json();
    assert_eq!(listing["devices"].as_array().unwrap().len(), 1);
    assert_eq!(listing["devices"][0]["name"], "Oclgrind Simulator");
}

#[test]
fn under_oclgrind_the_command_sees_what_the_library_does() {
    let sandbox = Sandbox::three_drivers();
    sandbox.shell("oclgrind $TOOL which type=any").exits(0).prints("0:0 Oclgrind Simulator");
    sandbox.shell("oclgrind $PROBE find type=any describe 99").prints(" Oclgrind Simulator");
    sandbox.shell("oclgrind $TOOL run type=cpu -- $SHOW").exits(3).complains(REFUSAL);
}

#[test]
fn a_tracer_before_the_loader_is_steered() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.set("TRACER", shared_object("tracer", &["tests/c/tracer.c"]));
    let ran = sandbox.shell("LD_PRELOAD=$TRACER $TOOL run name=B -- $SHOW");
    assert_eq!(ran.complains("traced").lines(), ["Cards: [B]"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_32_bit_program_is_refused() {
    let script = "echo 'void _start(void) {}' | cc -m32 -nostdlib -static -x c - -o old
        PATH=$PWD:$PATH $TOOL run name=B -- old";
    Sandbox::three_drivers().shell(script).exits(3).complains("old is a 32-bit program");
}

#[test]
fn a_loader_that_the_program_linked_statically_is_used() {
    let mut sandbox = Sandbox::three_drivers();
    sandbox.add_fake("own", &crate::support::fake::cards(&["Own"]));
    sandbox.set("ROOT", crate::support::toolchain::ROOT).set("BUILT", built(""));
    let script = include_str!(
        "../scripts/finding_the_loader/a_loader_that_the_program_linked_statically.sh"
    );
    assert_eq!(sandbox.shell(script).quietly(), ["1 0:0", "0:0", "built"].repeat(2));
}
