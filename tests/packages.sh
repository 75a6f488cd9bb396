#!/usr/bin/env bash
# Tries each way of installing, from a copy of the checkout that is deleted before the tries.
set -euo pipefail

work=$(mktemp -d)
# As root, the command avoids a proxy that other users could not reach.
chmod 755 "$work"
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

# With two devices on one driver, only the proxy can leave just one.
# shellcheck disable=SC2016 # The inner shell expands these.
steer() {
    XDG_DATA_HOME=$work/data POCL_DEVICES="basic pthread" "$1" run platform=pocl,index=1 -- \
        sh -c 'echo "$(clinfo -l | grep -c Device) device, proxy $OCL_ICD_VENDORS"'
}

# Usage: fails COMMAND...; succeeds if the command does not.
fails() {
    ! "$@"
}

# Runs the manual's commands under a heading of docs/installing.md, then the program they make.
follow_manual() {
    local commands
    commands=$(sed -n "/^#* $1/,/^\`\`\`$/p" docs/installing.md | sed '1,/^```sh/d; $d')
    (cd "$work" && rm -f program && PKG_CONFIG_PATH=$work/unpacked/lib/pkgconfig sh -ec "$commands")
    "$work/program" PoCL
}

build_consumer() {
    rm -rf "${work:?}/$1"
    cp -r tests/consumer "$work/$1"
    cp c_examples/main.c "$work/$1"
    cmake -S "$work/$1" -B "$work/$1/out" "${@:2}" && cmake --build "$work/$1/out"
}

stage() {
    make -s "$1" DESTDIR="$work/st age" PREFIX=/usr LIBDIR=/usr/lib/x86_64-linux-gnu
}

files_left() {
    echo "$(find "$work/st age" ! -type d | wc -l) left"
}

make -s dist wheel

check "install honours DESTDIR, PREFIX and LIBDIR" "st age/usr/lib/x86_64-linux-gnu/libopencl_target.a" stage install
check "CMake finds the staged tree" "Built target with_static" build_consumer staged "-Dopencl_target_DIR=$work/st age/usr/lib/x86_64-linux-gnu/cmake/opencl_target"
check "the staged command steers" "^1 device, proxy $work/st age/usr/libexec/" steer "$work/st age/usr/bin/opencl-target"
stage uninstall
check "uninstall leaves no file" "^0 left" files_left

relative=$(realpath --relative-to=. "$work")/rel
check "a relative PREFIX" "rel/lib/libopencl_target.a" make -s install PREFIX="$relative"
check "and nothing else in it" "^bin include lib libexec share$" sh -c "cd '$work/rel' && echo *"
check "an unexpanded ~" "^installed $work/home/x/lib/libopencl_target.a" env HOME="$work/home" make -s install "PREFIX=~/x"
check "another user's ~ is refused" "cannot expand" fails make -s install "PREFIX=~someone/x"
mv "$work/rel" "$work/moved"
check "a moved tree steers" "^1 device, proxy $work/moved/libexec/" steer "$work/moved/bin/opencl-target"

mkdir "$work/unpacked" "$work/checkout"
tar -C "$work/unpacked" --strip-components=1 -xf "$(find build -maxdepth 1 -name "opencl_target-$VERSION-*.tar.gz")"
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$work/checkout"
git -C "$work/checkout" init -q -b main
git -C "$work/checkout" add -A
git -C "$work/checkout" -c user.name=test -c user.email=test@localhost commit -qm test

check "cargo package" "Finished" cargo package --locked -p opencl_target_core -p opencl_target --manifest-path "$work/checkout/Cargo.toml"
check "cargo install --git" "Installed" cargo install --locked --git "file://$work/checkout" --root "$work/cargo" opencl_target_command
/usr/bin/python3 -m venv "$work/from-source"
check "pip install of the repository" "Successfully installed" "$work/from-source/bin/pip" install "$work/checkout"
/usr/bin/python3 -m venv "$work/from-wheel"
check "pip install of the wheel" "Successfully installed" \
    "$work/from-wheel/bin/pip" install --no-index --find-links build "opencl-target==$VERSION"
check "FetchContent builds" "Built target with_static" build_consumer fetched "-DGIT_URL=file://$work/checkout"
cmake --install "$work/fetched/out" --prefix "$work/app" >/dev/null
check "make honours CARGO_TARGET_DIR" "elsewhere/shipped/release" \
    env CARGO_TARGET_DIR="$work/elsewhere" make -C "$work/checkout" build/libopencl_target.a
check "and makes no other target folder" "No such file" fails ls "$work/checkout/target/shipped"

cargo build -q --locked --release --lib --target-dir "$work/plain"
cc -Wall -Wextra -Werror -Iinclude c_examples/main.c -o "$work/demo" -L"$work/plain/release" -lopencl_target -lOpenCL
check "a program finds cargo's library by its soname" "Portable Computing" \
    env LD_LIBRARY_PATH="$work/plain/release" "$work/demo" PoCL

cargo new -q --vcs none "$work/user"
cp examples/opencl3_kernel.rs "$work/user/src/main.rs"
(cd "$work/user" && cargo add -q opencl3@0.12 && cargo add -q --path ../checkout opencl_target)
check "a Rust program runs a kernel" "16, 25. on" cargo run -q --manifest-path "$work/user/Cargo.toml"
check "and gets nothing of the command" "^0$" fails grep -cE 'name = "(clap|serde_json|rustix|cbindgen)"' "$work/user/Cargo.lock"
(cd "$work/user" && mv src/main.rs src/lib.rs && cargo rustc -q --crate-type cdylib -- -Awarnings)
check "nor, as a shared library, our soname" "^0$" \
    fails grep -c libopencl_target <(readelf -d "$work/user/target/debug/libuser.so")
rm -rf "$work/checkout"

check "find_package builds" "Built target with_static" build_consumer packaged "-DCMAKE_PREFIX_PATH=$work/unpacked"
for program in "$work"/{fetched,packaged}/out/with_{shared,static}; do
    check "${program#"$work"/} runs" "Portable Computing" "$program" PoCL
done
rm -rf "$work/fetched"
check "FetchContent's installed program runs" "Portable Computing" "$work/app/bin/with_shared" PoCL
for wanted in "0.0.1...<${VERSION%.*}" 0.0.1...0.1 99; do
    check "find_package refuses $wanted" "compatible with requested" fails build_consumer ranged "-DCMAKE_PREFIX_PATH=$work/unpacked" "-DWANTED=$wanted"
done
check "find_package takes a range" "Built target" build_consumer ranged "-DCMAKE_PREFIX_PATH=$work/unpacked" "-DWANTED=0.1...$VERSION"
cp c_examples/main.c "$work/program.c"
LD_LIBRARY_PATH=$work/unpacked/lib check "pkg-config" "Portable Computing" follow_manual "With pkg-config"
check "pkg-config and a private prefix" "Portable Computing" follow_manual "From a private prefix"
check "pkg-config and the static library" "Portable Computing" follow_manual "Statically"
check "the package steers with its proxy" "^1 device, proxy $work/unpacked/libexec/" steer "$work/unpacked/bin/opencl-target"
check "cargo's command steers with its own copy" "^1 device, proxy $work/data/" steer "$work/cargo/bin/opencl-target"
for venv in from-source from-wheel; do
    check "pip's command $venv steers" "^1 device, proxy $work/data/" steer "$work/$venv/bin/opencl-target"
done
for venv in from-source from-wheel; do
    check "pip's module $venv selects" "^id=" env -C "$work" PYTHONPATH="$PWD/build/peers/pyopencl" \
        "$work/$venv/bin/python" -c 'import opencl_target as it; print(it.identify(it.select()))'
done
check "and says what it needs" "pip install pyopencl" fails "$work/from-wheel/bin/python" -c 'import opencl_target'
check "pip's command is a native program" ELF head -c 4 "$work/from-wheel/bin/opencl-target"
check "the manual page renders" "EXIT STATUS" man -l "$work/unpacked/share/man/man1/opencl-target.1"
# shellcheck disable=SC2016 # The inner shell expands these.
check "bash completes" "^which$" bash -c '. "$0"; COMP_WORDS=(opencl-target wh) COMP_CWORD=1
    $(complete -p opencl-target | sed "s/.*-F \([^ ]*\).*/\1/") opencl-target wh opencl-target
    echo "${COMPREPLY[@]}"' "$work/unpacked/share/bash-completion/completions/opencl-target"

echo "packages: $passed passed, 0 failed"
