//! Link options for the shared library, and the generated header.

use std::env;
use std::path::{Path, PathBuf};

/// Changes only when a program built against an older release would break. The Makefile and
/// CMakeLists.txt read it from this line.
const SONAME: &str = "libopencl_target.so.0";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Ok(option) = env::var("DEP_OPENCL_TARGET_CORE_LINK_WITHOUT_A_LOADER") {
        println!("cargo::rustc-link-arg={option}");
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    // Cargo passes a shared library's link options on to the shared libraries of the crates that
    // depend on it. A user's library must not get our name, so only our own build sets it.
    let is_our_own_build = option_env!("CARGO_PRIMARY_PACKAGE").is_some();
    match variable("CARGO_CFG_TARGET_OS").as_str() {
        "windows" => {}
        "macos" if is_our_own_build => {
            let name = SONAME.replace(".so", "") + ".dylib";
            link_library_with(&format!("-install_name,@rpath/{name}"));
        }
        "macos" => {}
        _ => {
            // Never unloaded: loaders keep our hooks, and threads their last error.
            link_library_with("-z,nodelete");
            if is_our_own_build {
                link_library_with(&format!("-soname,{SONAME}"));
                link_soname(&out);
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
        Err(error) => std::fs::write(&header, error.to_string()).expect("OUT_DIR is writable"),
    }
    println!("cargo::rustc-env=GENERATED_HEADER={}", header.display());
}
