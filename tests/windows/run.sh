#!/usr/bin/env bash
# Tries the Windows zip and wheel under Wine. The Makefile builds them first, and passes VERSION.
#
# Usage: run.sh [steering | library | units | bench]...; with no part, all but the benchmark.
# ONLY picks from the steering tests by name.
set -euo pipefail

bed=$PWD/build/wine
system=$bed/prefix/drive_c/windows
wine=$PWD/tests/windows/wine.sh
product=$bed/opencl_target-$VERSION-windows-x86_64
flags=(-Wall -Wextra -Werror -O2 -static -idirafter "$bed/include" -L"$bed/programs")
wide=(x86_64-w64-mingw32-gcc "${flags[@]}")
narrow=(i686-w64-mingw32-gcc "${flags[@]}")

export TEST_RUNNER="env WINEPATH=$product $wine" TEST_COMMAND=$product/opencl-target.exe
export TEST_CC="${wide[*]/-static/}" TEST_LIBRARY_DIR=$product/lib
export TEST_DRIVER_CC="${wide[*]} -Itests/windows/posix"

server() {
    WINEPREFIX=$bed/prefix "$bed/root/usr/lib/wine/wineserver64" "$@" >/dev/null 2>&1
}

# Wine's services would otherwise start inside a test, and hold its pipes.
start_wine() {
    mkdir -p "$bed/prefix"
    server -k || true
    server -w
    server -p
    trap 'server -k' EXIT
    # The first program makes the prefix, and is kept from offering to download Mono and Gecko.
    WINEDLLOVERRIDES=mscoree,mshtml= "$wine" winecfg -v win10 >"$bed/boot.log" 2>&1
    local random=(-shared "-Wl,--kill-at" tests/windows/c/bcryptprimitives.c -o)
    "${wide[@]}" "${random[@]}" "$system/system32/bcryptprimitives.dll"
    "${narrow[@]}" "${random[@]}" "$system/syswow64/bcryptprimitives.dll"
}

build_programs() {
    local from=tests/windows/c to=$bed/programs
    mkdir -p "$to" "$bed/include"
    ln -sfn /usr/include/CL "$bed/include/CL"
    {
        printf 'LIBRARY OpenCL.dll\nEXPORTS\n'
        grep -oE '^cl[A-Za-z0-9]+\(' /usr/include/CL/cl.h | tr -d '('
    } >"$to/OpenCL.def"
    x86_64-w64-mingw32-dlltool -d "$to/OpenCL.def" -l "$to/libOpenCL.a"
    "${wide[@]}" -municode $from/actor.c -o "$to/actor.exe"
    "${wide[@]}" -municode -Wl,--subsystem,windows $from/actor.c -o "$to/windowed.exe"
    "${wide[@]}" $from/show.c -o "$to/opens.exe"
    "${wide[@]}" -DLINKED $from/show.c -o "$to/linked.exe" -lOpenCL
    "${wide[@]}" -DLINKED $from/show.c $from/small_loader.c -o "$to/built-in.exe"
    "${narrow[@]}" -DLINKED $from/show.c $from/small_loader.c -o "$to/32-bit.exe"
    "${narrow[@]}" -shared -Wl,--kill-at $from/small_driver.c -o "$to/32-bit-driver.dll"
    "${wide[@]}" -shared -DFROM_2018 $from/small_loader.c -o "$to/old-loader.dll"
    "${wide[@]}" -pthread tests/c/one_device.c -o "$to/one_device.exe" -lOpenCL
    "${wide[@]}" -Iinclude c_examples/main.c -o "$to/demo.exe" "$product/lib/opencl_target.lib" -lOpenCL
}

# The tests of the library and of `list` and `which` that need no tool of Linux's own.
library() {
    "$wine" reg delete 'HKLM\Software\Khronos' /f >/dev/null || true
    for loader in "$bed"/loaders/*; do
        echo "-- loader ${loader##*/}"
        cp --remove-destination "$loader/OpenCL.dll" "$system/system32/opencl.dll"
        # A C program gets only the ASCII of its arguments, and only ocl-icd lists a driver twice.
        "$CARGO" test --locked --test suite -- queries:: original::plain_ original::no_driver \
            original::a_plain_target original::a_failing_driver_is_passed original::a_device_that \
            original::a_driver_that context::a_ which:: list::json list::a_drivers_text \
            --skip a_slip_of_the_keyboard --skip a_platform_listed_twice
    done
}

rm -rf "$product"
unzip -q -d "$bed" "build/${product##*/}.zip"
build_programs
start_wine
[ $# -gt 0 ] || set -- steering library units
for part in "$@"; do
    case $part in
    steering) "$CARGO" test --locked --test windows -- --test-threads 1 ${ONLY:+"$ONLY"} ;;
    library) library ;;
    units)
        CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=$wine scripts/windows.sh cargo test --workspace --exclude opencl_target_proxy --lib --bins --no-fail-fast
        ;;
    bench) "$CARGO" bench --locked --profile dev --bench windows ;;
    *) echo "no such part: $part" >&2 && exit 2 ;;
    esac
done
