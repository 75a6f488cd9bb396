//! Link options for the shared libraries, the generated header, and the command's copy of the
//! proxy driver.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Changes only when a program built against an older release would break. The Makefile and
/// CMakeLists.txt read it from this line.
const SONAME: &str = "libopencl_target.so.0";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(variable("OUT_DIR"));
    match variable("CARGO_CFG_TARGET_OS").as_str() {
        "macos" => {
            let name = SONAME.replace(".so", "") + ".dylib";
            link_library_with(&format!("-install_name,@rpath/{name}"));
        }
        "windows" => {
            link_without_a_loader(&out);
            if cfg!(feature = "command") {
                let target = variable("TARGET");
                let (_, system) = target.split_once('-').expect("a target starts with a processor");
                carry_proxy(&out, "PROXY", &target);
                carry_proxy(&out, "PROXY32", &format!("i686-{system}"));
            }
        }
        _ => {
            link_without_a_loader(&out);
            // Never unloaded: loaders and drivers keep our hooks, and threads their last error.
            link_library_with("-z,nodelete");
            if cfg!(feature = "c-api") {
                link_library_with(&format!("-soname,{SONAME}"));
                link_soname(&out);
            }
            if cfg!(feature = "command") {
                carry_proxy(&out, "PROXY", &variable("TARGET"));
            }
        }
    }
    #[cfg(feature = "header")]
    generate_header(&out);
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn link_library_with(options: &str) {
    println!("cargo::rustc-cdylib-link-arg=-Wl,{options}");
}

/// cl-sys makes the linker look for OpenCL, though we call none of its functions. An archive with
/// no symbol satisfies it. As a link argument, this does not reach the crates that depend on us.
fn link_without_a_loader(out: &Path) {
    let index = |size| {
        format!("{:<16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", "/", 0, 0, 0, 0) + &"\0".repeat(size)
    };
    let (name, contents, option) = match variable("CARGO_CFG_TARGET_ENV").as_str() {
        "msvc" => ("OpenCL.lib", index(4) + &index(8), "/LIBPATH:"),
        _ => ("libOpenCL.a", String::new(), "-L"),
    };
    fs::write(out.join(name), format!("!<arch>\n{contents}")).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-arg={option}{}", out.display());
}

/// A program linked against cargo's `libopencl_target.so` looks for the soname beside it.
fn link_soname(out: &Path) {
    #[cfg(unix)]
    if let Some(profile_dir) = out.ancestors().nth(3) {
        // It is there already after the first build.
        let _ = std::os::unix::fs::symlink("libopencl_target.so", profile_dir.join(SONAME));
    }
}

/// Writes the header outside the source tree; `make header` updates the committed copy.
#[cfg(feature = "header")]
fn generate_header(out: &Path) {
    println!("cargo::rerun-if-changed=cbindgen.toml");
    println!("cargo::rerun-if-changed=src/capi");
    let config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    let header = out.join("opencl_target.h");
    match cbindgen::Builder::new().with_config(config).with_src("src/capi/mod.rs").generate() {
        Ok(bindings) => _ = bindings.write_to_file(&header),
        // The compiler is about to explain the mistake better.
        Err(error) => fs::write(&header, error.to_string()).expect("OUT_DIR is writable"),
    }
    println!("cargo::rustc-env=GENERATED_HEADER={}", header.display());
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
    for input in ["src", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let dir = out.join("proxy");
    let mut cargo = Command::new(variable("CARGO"));
    cargo
        .args(["rustc", "--release", "--locked", "--lib", "--crate-type", "cdylib"])
        .args(["--no-default-features", "--features", "proxy", "--target", target])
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
    let file = if target.contains("windows") { "opencl_target.dll" } else { "libopencl_target.so" };
    dir.join(target).join("release").join(file)
}
