//! Gives the command a copy of the proxy driver to carry inside itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Ok(option) = env::var("DEP_OPENCL_TARGET_CORE_LINK_WITHOUT_A_LOADER") {
        println!("cargo::rustc-link-arg={option}");
    }
    let (out, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    match variable("CARGO_CFG_TARGET_OS").as_str() {
        "macos" => {}
        "windows" => {
            let (_, system) = target.split_once('-').expect("a target starts with a processor");
            carry_proxy(&out, "PROXY", &target);
            carry_proxy(&out, "PROXY32", &format!("i686-{system}"));
        }
        _ => carry_proxy(&out, "PROXY", &target),
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

/// `cargo install` installs no library, so the command carries a copy of the proxy driver. `make`
/// passes the one that it built. Only a release build without it runs a second cargo.
fn carry_proxy(out: &Path, name: &str, target: &str) {
    let built_variable = format!("OPENCL_TARGET_BUILT_{name}");
    println!("cargo::rerun-if-env-changed={built_variable}");
    let proxy = if let Some(built) = env::var_os(built_variable) {
        println!("cargo::rerun-if-changed={}", built.display());
        built.into()
    } else if variable("PROFILE") == "release" && can_build_for(target) {
        build_proxy(out, target)
    } else {
        fs::write(out.join("no-proxy"), "").expect("OUT_DIR is writable");
        out.join("no-proxy")
    };
    println!("cargo::rustc-env=CARRIED_{name}={}", proxy.display());
}

/// Few who build on Windows have the 32-bit standard library, and 64-bit programs do not need it.
fn can_build_for(target: &str) -> bool {
    let has_library = target == variable("TARGET") || {
        let ask = ["--print", "target-libdir", "--target", target];
        let answer = Command::new(variable("RUSTC")).args(ask).output().expect("rustc starts");
        Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir()
    };
    if !has_library {
        println!("cargo::warning=to steer 32-bit programs too, first `rustup target add {target}`");
    }
    has_library
}

fn build_proxy(out: &Path, target: &str) -> PathBuf {
    for input in ["../core", "../proxy", "../../Cargo.toml", "../../Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let dir = out.join("proxy");
    let mut cargo = Command::new(variable("CARGO"));
    cargo
        .args(["build", "--release", "--locked", "--package", "opencl_target_proxy"])
        .args(["--target", target])
        .env("CARGO_TARGET_DIR", &dir)
        // A build folder shared with the cargo that runs us would wait on its lock for ever.
        .env("CARGO_BUILD_BUILD_DIR", &dir)
        .env("CARGO_PROFILE_RELEASE_STRIP", "symbols")
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    if target.ends_with("msvc") {
        // A loader silently passes over a proxy whose C runtime is not installed. 32-bit code
        // finds the loader that called it by following frame pointers.
        let flags = ["-Ctarget-feature=+crt-static", "-Cforce-frame-pointers=yes"];
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    }
    assert!(cargo.status().expect("cargo starts").success(), "the proxy driver did not build");
    let file = if target.contains("windows") {
        "opencl_target_proxy.dll"
    } else {
        "libopencl_target_proxy.so"
    };
    dir.join(target).join("release").join(file)
}
