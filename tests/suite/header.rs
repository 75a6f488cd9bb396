//! The header and the ABI.

use std::fs;
use std::process::Command;

use crate::support::sandbox::{Ran, Sandbox};
use crate::support::toolchain::{LIBRARY, built, compiler, linking, must_succeed};

#[test]
fn it_works_alone_twice_after_other_headers_and_from_two_files() {
    let sandbox = Sandbox::named("oclgrind");
    let version = "#define CL_TARGET_OPENCL_VERSION 120\n";
    let preludes = [
        String::new(),
        format!("{version}#include <CL/cl.h>\n"),
        format!("{version}#include <CL/opencl.h>\n"),
        "#define CL_HPP_TARGET_OPENCL_VERSION 300\n#include <CL/opencl.hpp>\n".into(),
    ];
    let includes = "#include <opencl_target.h>\n#include <opencl_target.h>\n\
        #ifndef __OPENCL_TARGET__\n#error\n#endif\n";
    let first = "cl_device_id other(void);
        int main(void) {
            char target[] = \"Oclgrind\";
            cl_device_id device;
            opencl_target_str(NULL, &device, target);
            printf(\"%d\\n\", device != NULL && device == other() && strlen(target) == 8);
            return EXIT_SUCCESS;
        }\n";
    let second =
        "cl_device_id other(void) { cl_device_id d; opencl_target_env(NULL, &d); return d; }\n";
    for (language, standard) in [("c", "c99"), ("c", "c17"), ("cpp", "c++11"), ("cpp", "c++20")] {
        for prelude in &preludes[..if language == "c" { 3 } else { 4 }] {
            let files = ["first", "second"].map(|name| sandbox.path(&format!("{name}.{language}")));
            fs::write(&files[0], [prelude, includes, first].concat()).unwrap();
            fs::write(&files[1], [includes, second].concat()).unwrap();
            must_succeed(&mut linking(language, |command| {
                command
                    .arg(format!("-std={standard}"))
                    .args(&files)
                    .arg("-o")
                    .arg(sandbox.path("both"));
                command.args((prelude.is_empty()).then_some("-pedantic"));
            }));
            assert_eq!(sandbox.run(sandbox.path("both"), &[]).quietly(), ["1"]);
        }
    }
}

#[test]
fn the_exported_symbols_and_their_signatures_are_pinned() {
    must_succeed(&mut linking("c", |command| {
        command.args(["-fsyntax-only", "tests/c/abi.c"]);
    }));
    let pinned = fs::read_to_string("tests/c/abi.c").unwrap();
    let declared =
        pinned.lines().filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    let mut expected: Vec<_> = declared.collect();
    expected.extend(["clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties"]);
    expected.sort_unstable();

    let symbols = Ran::of(Command::new("nm").args(["-D", "-j", "--defined-only", LIBRARY]));
    let mut exported = symbols.lines();
    exported.sort_unstable();
    assert_eq!(exported, expected);
}

#[test]
fn the_library_has_its_soname_and_needs_no_loader() {
    let dynamic = Ran::of(Command::new("readelf").args(["-d", LIBRARY]));
    dynamic.prints("[libopencl_target.so.0]");
    assert!(!dynamic.out.contains("libGL") && !dynamic.out.contains("libEGL"));

    let symbols = Ran::of(Command::new("nm").args(["-D", "-j", "--undefined-only", LIBRARY]));
    assert!(!dynamic.out.contains("libOpenCL") && symbols.lines().len() > 20);
    for forbidden in ["setenv", "putenv", "unsetenv", "fork", "posix_spawn", "pthread_create"] {
        assert!(!symbols.lines().iter().any(|name| name.starts_with(forbidden)), "{forbidden}");
    }
}

#[test]
fn the_proxy_exports_only_what_a_driver_and_a_layer_must() {
    let proxy = built("libopencl_target_proxy.so");
    let symbols = Ran::of(Command::new("nm").args(["-D", "-j", "--defined-only"]).arg(proxy));
    let layer = ["clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties"];
    assert_eq!(symbols.lines(), [&["clGetExtensionFunctionAddress"][..], &layer].concat());
}

#[test]
fn the_static_library_can_be_linked_into_another_layer() {
    let mut sandbox = Sandbox::named("oclgrind");
    let mut link = compiler(vec!["cc".into()]);
    link.args(["-shared", "-fPIC", "tests/c/other_layer.c", "-Wl,-u,opencl_target_find"]);
    must_succeed(link.arg(built("libopencl_target.a")).arg("-o").arg(sandbox.path("layer.so")));
    let ran = sandbox.set("OPENCL_LAYERS", "./layer.so").shell("$SHOW");
    assert_eq!(ran.quietly(), ["other layer", "Oclgrind: [Oclgrind Simulator]"]);
}
