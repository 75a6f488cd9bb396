#!/usr/bin/env bash
# Builds for other systems and the oldest supported Rust, and runs what can be run here: Windows
# under Wine, and aarch64 Linux under qemu-user. For x86-64 Debian, with micromamba on PATH to
# fetch the compilers from conda-forge.
set -euo pipefail

work=$PWD/build/systems
mkdir -p "$work"
checked=(x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc)
arm=aarch64-unknown-linux-gnu
windows=x86_64-pc-windows-gnu
# The tests that need no tool of this system's own around the program.
portable_tests=(queries:: original::plain_ original::no_driver original::a_plain_target
    original::a_failing_driver_is_passed original::a_device_that)

# Usage: cargo_from NAME ARGUMENT...
cargo_from() {
    RUSTC=$work/$1/bin/rustc CARGO_TARGET_DIR=$work/$1-target "$work/$1/bin/cargo" "${@:2}" --locked
}

fetch_rust() {
    [ -x "$work/$1/bin/cargo" ] || micromamba create -q -y -p "$work/$1" -c conda-forge "${@:2}"
}

oldest_rust() {
    fetch_rust oldest "rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
    cargo_from oldest check --all-targets
}

type_checks() {
    for target in "${checked[@]}"; do
        RUSTFLAGS=-Dwarnings cargo_from cross check --target "$target"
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
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc RUSTFLAGS="-L $work/arm-link" \
        cargo_from cross build --release --target $arm
    ln -sf libopencl_target.so "$built/libopencl_target.so.0"

    local cc=(aarch64-linux-gnu-gcc -idirafter "$work/include" -L"$work/arm-link")
    local qemu=(qemu-aarch64 -L "$work/arm")
    TEST_CC="${cc[*]}" TEST_DRIVER_CC="${cc[*]}" TEST_RUNNER="${qemu[*]}" TEST_LIBRARY_DIR=$built \
        cargo test --locked --test suite -- "${portable_tests[@]}" original::a_driver_that context::a_
    "${cc[@]}" -Wall -Wextra -Werror -Iinclude c_examples/main.c -o "$built/demo" -L"$built" -lopencl_target -lOpenCL
    "${qemu[@]}" -E LD_LIBRARY_PATH="$built" -E OCL_ICD_VENDORS="$work/arm/etc/OpenCL/vendors/" "$built/demo" PoCL | grep aarch64
}

wine_tests() {
    local built=$work/cross-target/$windows/release
    local cc=(x86_64-w64-mingw32-gcc -idirafter "$work/include" -L"$work/windows")
    mkdir -p "$work/windows"
    {
        printf 'LIBRARY OpenCL.dll\nEXPORTS\n'
        grep -oE '^cl[A-Za-z0-9]+\(' /usr/include/CL/cl.h | tr -d '('
    } >"$work/windows/OpenCL.def"
    x86_64-w64-mingw32-dlltool -d "$work/windows/OpenCL.def" -l "$work/windows/libOpenCL.a"
    # conda-forge has no standard library for this target, so it is built from source.
    RUSTC_BOOTSTRAP=1 RUSTFLAGS="-L $work/windows" cargo_from cross build --release --target $windows -Zbuild-std
    "${cc[@]}" -Wall -Wextra -Werror -shared tests/windows/bcryptprimitives.c -o "$built/bcryptprimitives.dll"
    "${cc[@]}" -Wall -Wextra -Werror -Iinclude c_examples/main.c -o "$built/demo.exe" -L"$built" -lopencl_target -lOpenCL

    export WINEPREFIX=$work/wine WINEDEBUG=-all WINEPATH=$built
    mkdir -p "$WINEPREFIX"
    # With randomised addresses, Wine now and then fails to map its own data and exits 1.
    local wine=(setarch -R wine)
    # Wine's services would otherwise start inside a test, and hold its pipes.
    wineserver -p
    trap 'wineserver -k' EXIT
    wineboot -i >/dev/null 2>&1
    TEST_CC="${cc[*]}" TEST_LIBRARY_DIR=$built TEST_COMMAND=$built/opencl-target.exe \
        TEST_RUNNER="env WINEPREFIX=$WINEPREFIX WINEDEBUG=-all WINEPATH=$built ${wine[*]}" \
        cargo test --locked --test suite -- "${portable_tests[@]}" which:: list::json list::on_every
    "${wine[@]}" "$built/demo.exe" PoCL | grep "Portable Computing"
    "${wine[@]}" "$built/opencl-target.exe" list | grep type=cpu
    local status=0
    "${wine[@]}" "$built/opencl-target.exe" run type=cpu -- "$built/demo.exe" 2>"$work/refusal" || status=$?
    [ $status = 3 ] && grep "only on Linux" "$work/refusal"
}

libraries=("$arm" "${checked[@]}")
libraries=("${libraries[@]/#/rust-std-}")
fetch_rust cross rust=1.94.0 rust-src=1.94.0 "${libraries[@]/%/=1.94.0}"
mkdir -p "$work/include"
ln -sfn /usr/include/CL "$work/include/CL"

for part in ${PARTS:-oldest_rust type_checks aarch64 wine_tests}; do
    echo "== $part"
    case $part in
    oldest_rust) oldest_rust ;;
    type_checks) type_checks ;;
    aarch64) aarch64 ;;
    wine_tests) wine_tests ;;
    *) echo "no such part: $part" >&2 && exit 2 ;;
    esac
done
echo "Every system passed."
