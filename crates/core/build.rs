//! Lets our products link on a machine that has no OpenCL loader.
//!
//! cl-sys makes the linker look for OpenCL, though we call none of its functions. An archive with
//! no symbol satisfies the linker. The option that leads to this archive goes only to the build
//! scripts of our own crates, because a user's program needs the real loader.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Every Mac has Apple's framework.
    if variable("CARGO_CFG_TARGET_OS") == "macos" {
        return;
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    let index = |size| {
        format!("{:<16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", "/", 0, 0, 0, 0) + &"\0".repeat(size)
    };
    let (name, contents, option) = match variable("CARGO_CFG_TARGET_ENV").as_str() {
        "msvc" => ("OpenCL.lib", index(4) + &index(8), "/LIBPATH:"),
        _ => ("libOpenCL.a", String::new(), "-L"),
    };
    fs::write(out.join(name), format!("!<arch>\n{contents}")).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-arg={option}{}", out.display());
    println!("cargo::metadata=link_without_a_loader={option}{}", out.display());
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}
