use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Changes only when a program built against an older release would break.
const ABI_VERSION: u32 = 0;

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-changed=src");

    let system = variable("CARGO_CFG_TARGET_OS");
    match system.as_str() {
        "windows" => {}
        "macos" => {
            link_library_with(&format!("-install_name,@rpath/libopencl_target.{ABI_VERSION}.dylib"))
        }
        // Never unloaded: the loader keeps the layer's hooks, and threads their last error.
        _ => link_library_with(&format!("-soname,libopencl_target.so.{ABI_VERSION},-z,nodelete")),
    }

    #[cfg(feature = "header")]
    generate_header(&out);

    if cfg!(feature = "command") && system == "linux" {
        build_bundled_library(&out);
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn link_library_with(options: &str) {
    println!("cargo::rustc-cdylib-link-arg=-Wl,{options}");
}

/// Writes the header outside the source tree; `make header` updates the committed copy.
#[cfg(feature = "header")]
fn generate_header(out: &Path) {
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let header = out.join("opencl_target.h");
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid"))
        .with_src("src/capi/mod.rs")
        .generate()
        .expect("cbindgen reads src/capi")
        .write_to_file(&header);
    println!("cargo::rustc-env=GENERATED_HEADER={}", header.display());
}

/// `cargo install` installs no library, so the command carries a copy to use as its layer.
fn build_bundled_library(out: &Path) {
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rerun-if-changed=Cargo.lock");
    let target = variable("TARGET");
    let folder = out.join("library");
    let status = Command::new(variable("CARGO"))
        .args(["rustc", "--release", "--locked", "--lib"])
        .args(["--no-default-features", "--crate-type", "cdylib"])
        .args(["--target", &target])
        .env("CARGO_TARGET_DIR", &folder)
        // A build folder shared with the cargo that runs us would wait on its lock for ever.
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .env("CARGO_PROFILE_RELEASE_STRIP", "symbols")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo starts");
    assert!(status.success(), "the bundled library did not build");
    let library = folder.join(target).join("release/libopencl_target.so");
    println!("cargo::rustc-env=BUNDLED_LIBRARY={}", library.display());
}
