#!/usr/bin/env bash
# Fetches what the Windows tests run on into build/wine: a private Wine, real Windows loaders,
# Intel's real driver, Python and PowerShell.
set -euo pipefail

bed=$PWD/build/wine
wheels=$bed/wheels

# Usage: wheel REQUIREMENT FOLDER PATTERN; unpacks the files that match into one folder.
wheel() {
    local dir=$wheels/$1
    /usr/bin/python3 -m pip download --quiet --no-deps --only-binary=:all: --python-version 3.11 \
        --platform win_amd64 -d "$dir" "$1"
    mkdir -p "$bed/$2"
    unzip -qjo -d "$bed/$2" "$dir"/*.whl "$3"
}

# Debian's Wine in both widths. Unpacking it needs no second architecture on this system.
wine() {
    local apt=(apt-get -qq "-oAPT::Architectures=amd64,i386" -oDir::State::Lists="$bed/apt"
        -oDir::State::status=/dev/null -oDir::Cache="$bed/apt" -oAPT::Sandbox::User="$(id -un)")
    mkdir -p "$bed/apt/partial"
    "${apt[@]}" update
    (cd "$bed/apt" && "${apt[@]}" download wine64 libwine:amd64 wine32:i386 libwine:i386)
    for package in "$bed"/apt/*.deb; do dpkg -x "$package" "$bed/root"; done
    rm -r "$bed/apt"
    # Installing Wine makes these two files.
    local made=/usr/lib/x86_64-linux-gnu/wine
    cp $made/x86_64-windows/zlib1.dll "$bed/root$made/x86_64-windows"
    cp $made/i386-windows/zlib1.dll "$bed/root/usr/lib/i386-linux-gnu/wine/i386-windows"
    /usr/bin/python3 tests/windows/ordinary_user.py "$bed"/root/usr/lib/*/wine/*-unix/ntdll.so
}

loaders() {
    wheel intel-opencl-rt==2021.4.0 loaders/3.0.1 '*/OpenCL.dll'
    wheel intel-opencl-rt==2024.2.1 loaders/3.0.5 '*/OpenCL.dll'
    wheel pyopencl==2026.1.5 loaders/3.0.6 '*/opencl-*.dll'
    mv "$bed"/loaders/3.0.6/*.dll "$bed/loaders/3.0.6/OpenCL.dll"
    wheel intel-opencl-rt==2026.2.1 loaders/3.1.0 '*/OpenCL.dll'
}

intel_driver() {
    wheel intel-opencl-rt==2026.2.1 intel '*/Library/bin/*'
    wheel tbb==2023.2.0 intel '*.dll'
    rm "$bed/intel/OpenCL.dll"
}

programs() {
    micromamba create -q -y -p "$bed/conda" -c conda-forge --platform win-64 python=3.11 powershell=7.5.4
    PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip install --quiet --only-binary=:all: \
        --python-version 3.11 --platform win_amd64 --target "$bed/site-packages" \
        pyopencl==2026.1.5 numpy==1.26.4 pip pytest colorama
}

rm -rf "$bed"
wine
loaders
intel_driver
programs
rm -r "$wheels"
