//! The loader is found at run time.

use crate::support::peers::everyday_loaders;
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::{LIBRARY, built, compiler, must_succeed};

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
