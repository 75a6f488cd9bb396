#!/usr/bin/env bash
# Fetches other people's loaders, drivers and programs into build/peers, for the tests to run
# against. The argument is "everyday" for the small ones, or "large" for `make test-systems`.
set -euo pipefail

peers=$PWD/build/peers
mkdir -p "$peers"

# Usage: wheel FOLDER PIP-ARGUMENT...
wheel() {
    rm -rf "${peers:?}/$1"
    PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip install --quiet --only-binary=:all: \
        --no-warn-script-location --target "$peers/$1" "${@:2}"
}

# Usage: conda FOLDER PACKAGE...
conda() {
    rm -rf "${peers:?}/$1"
    micromamba create -q -y -p "$peers/$1" -c conda-forge "${@:2}"
}

# Usage: unpacked FOLDER DEBIAN-PACKAGE...
# Installing a driver would add it to this machine's.
unpacked() (
    rm -rf "${peers:?}/$1" && mkdir "$peers/$1" && cd "$peers/$1"
    apt-get download -qq -oAPT::Sandbox::User="$(id -un)" "${@:2}"
    for package in *.deb; do dpkg -x "$package" .; done
)

# pyopencl's wheels bring ocl-icd: 2.3.5 in this one, and 2.2.12 in the old one.
pyopencl=pyopencl==2026.1.5
case $1 in
everyday)
    wheel pyopencl $pyopencl
    wheel old-pyopencl --no-deps --python-version 3.8 pyopencl==2020.2.2
    wheel cuda --no-deps nvidia-cuda-opencl-cu12==12.9.19
    ;;
large)
    wheel pyopencl-with-pocl $pyopencl pocl-binary-distribution==3.0
    wheel opencv opencv-python-headless==5.1.0.95
    # Only for Intel's build of Khronos's loader.
    rm -rf "$peers/khronos"
    /usr/bin/python3 -m pip download --quiet --no-deps -d "$peers/khronos" \
        intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1
    unzip -qj -d "$peers/khronos" "$peers"/khronos/intel_opencl*.whl '*/libOpenCL.so.1'
    unzip -qj -d "$peers/khronos/needs" "$peers"/khronos/intel_cmplr*.whl '*/lib/lib*.so*'
    rm "$peers"/khronos/*.whl
    wheel tox tox==4.23.2
    conda conda-pocl pocl=7.1 ocl-icd=2.3.4 clinfo
    conda conda-pyopencl python=3.13 pyopencl pocl=7.1 pytest
    conda conda-old-python python=3.8 pyopencl pocl pytest
    conda conda-intel intel-opencl-rt=2026.2
    conda actionlint actionlint
    unpacked intel-gpu intel-opencl-icd libigdgmm12
    unpacked piglit piglit
    ;;
*) echo "no such set: $1" >&2 && exit 2 ;;
esac
