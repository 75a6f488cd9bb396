#!/usr/bin/env bash
# Cross-builds for Windows with mingw-w64. The Makefile passes VERSION and CARGO.
#
# Usage: windows.sh zip | wheel | cargo ARGUMENT...
set -euo pipefail

work=$PWD/build/windows
name=opencl_target-$VERSION-windows-x86_64
wide=x86_64-pc-windows-gnu
narrow=i686-pc-windows-gnu
export CARGO_TARGET_DIR=$work/target CARGO_PROFILE_RELEASE_STRIP=symbols
export OPENCL_TARGET_BUILT_PROXY=$work/opencl_target_proxy.dll
export OPENCL_TARGET_BUILT_PROXY32=$work/opencl_target_proxy32.dll

has_target() {
    [ -d "$(rustc --print target-libdir --target "$1")" ]
}

# Without rustup's standard libraries for Windows, conda-forge's Rust builds them from source.
use_conda_rust() {
    local rust=$work/rust
    [ -d "$rust" ] || micromamba create -q -y -p "$rust" -c conda-forge rust=1.94.0 rust-src=1.94.0
    export CARGO=$rust/bin/cargo RUSTC=$rust/bin/rustc RUSTDOC=$rust/bin/rustdoc
    export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std
    # Cargo leaves out the two objects with which 32-bit code registers its unwinding tables.
    mkdir -p "$work/startup"
    for object in rsbegin rsend; do
        [ -f "$work/startup/$object.o" ] || "$RUSTC" -O --target $narrow --emit obj \
            -o "$work/startup/$object.o" "$rust/lib/rustlib/src/rust/library/rtstartup/$object.rs"
    done
    export CARGO_TARGET_I686_PC_WINDOWS_GNU_RUSTFLAGS=-L$work/startup
}

# Usage: build TARGET PACKAGE CARGO-ARGUMENT...
build() {
    "$CARGO" rustc --locked --release --target "$1" --package "$2" "${@:3}"
}

# Usage: build_dll TARGET PACKAGE FILE; an unchanged file keeps its date, and so is not carried anew.
build_dll() {
    build "$1" "$2" --lib --crate-type cdylib
    install -C "$CARGO_TARGET_DIR/$1/release/$2.dll" "$3"
}

# LLVM writes the form that both Microsoft's and GNU's linkers read.
write_import_library() {
    {
        printf 'LIBRARY opencl_target.dll\nEXPORTS\n'
        llvm-readobj --coff-exports "$1" | sed -n 's/^ *Name: //p'
    } >"$work/opencl_target.def"
    llvm-dlltool -m i386:x86-64 -d "$work/opencl_target.def" -l "$2"
}

make_zip() {
    local tree=$work/$name
    rm -rf "$tree" "build/$name.zip"
    mkdir -p "$tree/lib" "$tree/include"
    build_dll $wide opencl_target "$tree/opencl_target.dll"
    write_import_library "$tree/opencl_target.dll" "$tree/lib/opencl_target.lib"
    build $wide opencl_target_command
    cp "$CARGO_TARGET_DIR/$wide/release/opencl-target.exe" "$work"/opencl_target_proxy*.dll "$tree"
    cp -r LICENSE README.md CHANGELOG.md docs "$tree"
    cp packaging/START-HERE.txt "$tree"
    cp include/opencl_target.h "$tree/include"
    (cd "$work" && zip -qr "../$name.zip" "$name")
    echo "made build/$name.zip"
}

mkdir -p "$work"
if ! has_target $wide || ! has_target $narrow; then use_conda_rust; fi
build_dll $wide opencl_target_proxy "$OPENCL_TARGET_BUILT_PROXY"
build_dll $narrow opencl_target_proxy "$OPENCL_TARGET_BUILT_PROXY32"
case $1 in
zip) make_zip ;;
wheel) CARGO_BUILD_TARGET=$wide build/python/bin/hatchling build --target wheel --directory build ;;
cargo) "$CARGO" "$2" --locked --target $wide "${@:3}" ;;
*) echo "no such product: $1" >&2 && exit 2 ;;
esac
