//! Checks that the tests of several subjects make.

use std::path::PathBuf;

use super::sandbox::{Ran, Sandbox};
use super::toolchain::program;

/// Fails on any memory error, and on any block that is definitely lost.
pub fn under_valgrind(sandbox: &Sandbox, source: &str, arguments: &[&str]) -> Ran {
    let mut command = sandbox.command("valgrind");
    command.args(["-q", "--error-exitcode=99", "--leak-check=full", "--show-leak-kinds=definite"]);
    command.arg("--errors-for-leak-kinds=definite");
    command.arg(concat!("--suppressions=", env!("CARGO_MANIFEST_DIR"), "/tests/valgrind.supp"));
    Ran::of(command.arg(program(source)).args(arguments))
}

/// Under each loader, each target must lead every route to one device, whose name starts so.
#[track_caller]
pub fn assert_enforced(sandbox: &mut Sandbox, loaders: &[PathBuf], cases: &[(&str, &str)]) {
    sandbox.set("ONE", program("tests/c/one_device.c"));
    for loader in loaders {
        for (target, name) in cases {
            let ran = sandbox.use_loader(loader).shell(&format!("$TOOL run {target} -- $ONE"));
            assert!(ran.out.starts_with(&format!("42 42 {name}")), "{loader:?} {target}: {ran:#?}");
        }
    }
}

/// A target for each real driver that needs no GPU, with how its device's name starts.
pub const REAL_CASES: [(&str, &str); 3] =
    [("name=basic", "basic"), ("platform=rusticl", "llvmpipe"), ("name=Oclgrind", "Oclgrind")];
