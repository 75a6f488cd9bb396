#!/usr/bin/env bash
# Tries each way of installing, from a copy of the checkout that is deleted before the tries.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
passed=0

# Usage: check WHAT PATTERN COMMAND...; the command must succeed and print the pattern.
check() {
    local what=$1 pattern=$2 output
    shift 2
    if ! output=$("$@" 2>&1) || ! grep -Eq -- "$pattern" <<<"$output"; then
        printf 'FAILED: %s\n%s\n' "$what" "$output" >&2
        exit 1
    fi
    echo "ok: $what"
    passed=$((passed + 1))
}

# With two devices on one driver, only the layer can leave just one.
# shellcheck disable=SC2016 # The inner shell expands these.
steer() {
    XDG_CACHE_HOME=$work/cache POCL_DEVICES="basic pthread" "$1" run platform=pocl,index=1 -- \
        sh -c 'echo "$(clinfo -l | grep -c Device) device, layer $OPENCL_LAYERS"'
}

build_consumer() {
    cp -r tests/consumer "$work/$1"
    cp c_examples/main.c "$work/$1"
    cmake -S "$work/$1" -B "$work/$1/out" "$2" && cmake --build "$work/$1/out"
}

stage() {
    make -s "$1" DESTDIR="$work/st age" PREFIX=/usr LIBDIR=/usr/lib/x86_64-linux-gnu
}

files_left() {
    echo "$(find "$work/st age" ! -type d | wc -l) left"
}

make -s dist
strip -o "$work/stripped" build/libopencl_target.so.0
check "the stripped library is under 500 KB" '^[1-4]?[0-9]{5}$' stat -c %s "$work/stripped"

check "install honours DESTDIR, PREFIX and LIBDIR" "st age/usr/lib/x86_64-linux-gnu/libopencl_target.a" stage install
check "CMake finds the staged tree" "Built target with_static" build_consumer staged "-Dopencl_target_DIR=$work/st age/usr/lib/x86_64-linux-gnu/cmake/opencl_target"
check "the staged command steers" "^1 device" steer "$work/st age/usr/bin/opencl-target"
stage uninstall
check "uninstall leaves no file" "^0 left" files_left

mkdir "$work/unpacked" "$work/checkout"
tar -C "$work/unpacked" --strip-components=1 -xf "$(find build -maxdepth 1 -name "opencl_target-$VERSION-*.tar.gz")"
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$work/checkout"
git -C "$work/checkout" init -q -b main
git -C "$work/checkout" add -A
git -C "$work/checkout" -c user.name=test -c user.email=test@localhost commit -qm test

check "cargo package" "Finished" cargo package --locked --manifest-path "$work/checkout/Cargo.toml"
check "cargo install --git" "Installed" cargo install --locked --git "file://$work/checkout" --root "$work/cargo" opencl_target
check "FetchContent builds" "Built target with_static" build_consumer fetched "-DGIT_URL=file://$work/checkout"
rm -rf "$work/checkout"

check "find_package builds" "Built target with_static" build_consumer packaged "-DCMAKE_PREFIX_PATH=$work/unpacked"
for program in "$work"/{fetched,packaged}/out/with_{shared,static}; do
    check "${program#"$work"/} runs" "Portable Computing" "$program" PoCL
done
read -ra flags < <(PKG_CONFIG_PATH=$work/unpacked/lib/pkgconfig pkg-config --cflags --libs opencl_target)
cc -Wall -Wextra -Werror c_examples/main.c -o "$work/demo" "${flags[@]}"
check "pkg-config's program runs" "Portable Computing" env LD_LIBRARY_PATH="$work/unpacked/lib" "$work/demo" PoCL
check "the package steers with its library" "^1 device, layer $work/unpacked/lib/" steer "$work/unpacked/bin/opencl-target"
check "cargo's command steers with its own copy" "^1 device, layer $work/cache/" steer "$work/cargo/bin/opencl-target"
check "the manual page renders" "EXIT STATUS" man -l "$work/unpacked/share/man/man1/opencl-target.1"
# shellcheck disable=SC2016 # The inner shell expands these.
check "bash completes" "^which$" bash -c '. "$0"; COMP_WORDS=(opencl-target wh) COMP_CWORD=1
    $(complete -p opencl-target | sed "s/.*-F \([^ ]*\).*/\1/") opencl-target wh opencl-target
    echo "${COMPREPLY[@]}"' "$work/unpacked/share/bash-completion/completions/opencl-target"

echo "packages: $passed passed, 0 failed"
