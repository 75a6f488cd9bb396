//! Link options for the proxy driver.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Ok(option) = env::var("DEP_OPENCL_TARGET_CORE_LINK_WITHOUT_A_LOADER") {
        println!("cargo::rustc-link-arg={option}");
    }
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The proxy is never unloaded, because drivers' tables keep pointing at its hooks.
        println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
    }
}
