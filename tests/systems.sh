#!/usr/bin/env bash
# Runs the tests that need large packages. Then builds for other systems and the oldest supported
# Rust, and runs what can be run here: musl, Windows under Wine, and aarch64 under qemu-user.
# For x86-64 Debian, with micromamba on PATH to fetch the compilers from conda-forge.
set -euo pipefail

work=$PWD/build/systems
mkdir -p "$work"
macos=(x86_64-apple-darwin aarch64-apple-darwin)
msvc=x86_64-pc-windows-msvc
arm=aarch64-unknown-linux-gnu
# The tests that need no tool of this system's own around the program.
portable_tests=(queries:: original::plain_ original::no_driver original::a_plain_target
    original::a_failing_driver_is_passed original::a_device_that)

# Usage: cargo_from NAME ARGUMENT...
cargo_from() {
    PATH=$work/$1/bin:$PATH RUSTC=$work/$1/bin/rustc CARGO_TARGET_DIR=$work/$1-target \
        cargo "$2" --locked "${@:3}"
}

fetch_rust() {
    [ -x "$work/$1/bin/cargo" ] || micromamba create -q -y -p "$work/$1" -c conda-forge "${@:2}"
}

large_tests() {
    cargo test --locked --test suite -- --ignored
    build/peers/actionlint/bin/actionlint
}

oldest_rust() {
    fetch_rust oldest "rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
    cargo_from oldest check --workspace --all-targets
}

lint_other_systems() {
    for target in "${macos[0]}" $msvc; do
        cargo_from cross clippy --workspace --target "$target" -- -D warnings
    done
}

# Unpacks Debian's arm64 loader and PoCL into a folder, leaving this system's packages alone.
fetch_arm_root() {
    local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
        -oDir::State::Lists="$work/apt" -oDir::State::status=/dev/null -oDir::Cache="$work/apt")
    mkdir -p "$work/apt/partial" "$work/apt/archives/partial"
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends ocl-icd-opencl-dev pocl-opencl-icd
    for package in "$work"/apt/archives/*.deb; do
        dpkg -x "$package" "$work/arm.partial"
    done
    mv "$work/arm.partial" "$work/arm"
}

aarch64() {
    [ -d "$work/arm" ] || fetch_arm_root
    local built=$work/cross-target/$arm/release
    mkdir -p "$work/arm-link"
    cp -L "$work/arm/usr/lib/aarch64-linux-gnu/libOpenCL.so" "$work/arm-link"
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        cargo_from cross build --release --target $arm

    local cc=(aarch64-linux-gnu-gcc -idirafter "$work/include" -L"$work/arm-link")
    local qemu=(qemu-aarch64 -L "$work/arm")
    TEST_CC="${cc[*]}" TEST_DRIVER_CC="${cc[*]}" TEST_RUNNER="${qemu[*]}" TEST_LIBRARY_DIR=$built \
        cargo test --locked --test suite -- "${portable_tests[@]}" original::a_driver_that context::a_
    "${cc[@]}" -Wall -Wextra -Werror -Iinclude c_examples/main.c -o "$built/demo" -L"$built" -lopencl_target -lOpenCL
    "${qemu[@]}" -E LD_LIBRARY_PATH="$built" -E OCL_ICD_VENDORS="$work/arm/etc/OpenCL/vendors/" "$built/demo" PoCL | grep aarch64
}

# Under musl, the standard library knows the arguments only if Rust's own `main` ran.
musl() {
    local target=x86_64-unknown-linux-musl
    local built=$work/cross-target/$target/release
    # Debian has no libgcc_s for musl. Its static unwinder lacks only one glibc function.
    mkdir -p "$work/musl"
    echo 'int _dl_find_object(void) { return -1; }' | musl-gcc -c -fPIC -x c - -o "$work/musl/glibc.o"
    echo "INPUT($work/musl/glibc.o $(gcc -print-file-name=libgcc_eh.a))" >"$work/musl/libgcc_s.so"
    local build=(cargo_from cross build --release --target "$target" -Zbuild-std --package)
    (
        export RUSTC_BOOTSTRAP=1 CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_LINKER=musl-gcc
        export RUSTFLAGS="-Ctarget-feature=-crt-static -L $work/musl"
        "${build[@]}" opencl_target_proxy
        OPENCL_TARGET_BUILT_PROXY=$built/libopencl_target_proxy.so "${build[@]}" opencl_target_command
    )
    TEST_COMMAND=$built/opencl-target TEST_DRIVER_CC="musl-gcc -idirafter $work/include" \
        cargo test --locked --test suite -- which:: launch::arguments launch::verbose launch::a_bad_use
}

# Apple's framework is absent here. We call none of its functions, so an empty one links.
link_for_macos() {
    local tools=$work/zig framework=$work/frameworks/OpenCL.framework
    if [ ! -x "$tools/bin/cargo-zigbuild" ]; then
        /usr/bin/python3 -m venv "$tools"
        "$tools/bin/pip" install --quiet ziglang==0.17.1 cargo-zigbuild==0.24.1
    fi
    mkdir -p "$framework"
    printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [x86_64-macos, arm64-macos]' \
        'install-name: /System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL' '...' \
        >"$framework/OpenCL.tbd"
    for target in "${macos[@]}"; do
        PATH=$tools/bin:$PATH RUSTFLAGS=-Lframework=$work/frameworks cargo_from cross zigbuild \
            --target "$target"
        for file in opencl-target libopencl_target.dylib; do
            llvm-readobj "$work/cross-target/$target/debug/$file" | grep "Format: Mach-O"
        done
    done
}

libraries=("$arm" "$msvc" "${macos[@]}")
libraries=("${libraries[@]/#/rust-std-}")
fetch_rust cross rust=1.94.0 rust-src=1.94.0 "${libraries[@]/%/=1.94.0}"
mkdir -p "$work/include"
ln -sfn /usr/include/CL "$work/include/CL"

for part in ${PARTS:-large_tests oldest_rust lint_other_systems link_for_macos musl aarch64 windows}; do
    echo "== $part"
    SECONDS=0
    case $part in
    large_tests) large_tests ;;
    musl) musl ;;
    oldest_rust) oldest_rust ;;
    lint_other_systems) lint_other_systems ;;
    link_for_macos) link_for_macos ;;
    aarch64) aarch64 ;;
    windows) make test-windows ;;
    *) echo "no such part: $part" >&2 && exit 2 ;;
    esac
    echo "== $part took $SECONDS s"
done
echo "Every system passed."
