#!/bin/sh
# Installs the system packages that the given make goals need, and only those that are missing.
set -eu

packages="ocl-icd-opencl-dev pocl-opencl-icd"
needs="the OpenCL headers, an ICD loader with its libOpenCL.so, and a driver such as PoCL"
extras=""

add() {
    packages="$packages $1"
    extras="$extras $1"
}

suite="g++ opencl-clhpp-headers libboost-dev mesa-opencl-icd oclgrind clinfo clpeak valgrind
    openmpi-bin python3-pyopencl python3-pip xvfb xauth libegl-dev libgl-dev libx11-dev
    libegl-mesa0 libglx-mesa0 libgl1-mesa-dri fish tcsh parallel strace procps sudo
    cmake python3-pytest-xdist python3-venv tmux libglib2.0-bin desktop-file-utils"
windows="gcc-mingw-w64-x86-64 gcc-mingw-w64-i686 llvm zip python3-venv"
wine="wine64 libc6-i386 lib32gcc-s1 python3-pip unzip"
for goal in "$@"; do
    case $goal in
    test) add "$suite" ;;
    lint)
        add "shellcheck python3-flake8 python3-pip python3-venv"
        # A minimal Rust, as in its container images, has neither.
        if ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
            rustup component add rustfmt clippy
        fi
        ;;
    bench | bench-programs) add "g++ libboost-dev clinfo time python3-pip python3-venv" ;;
    wheel) add "python3-venv" ;;
    dist-windows | wheel-windows)
        add "$windows"
        # With micromamba, the build can fetch a Rust of its own instead.
        command -v micromamba >/dev/null ||
            rustup target add x86_64-pc-windows-gnu i686-pc-windows-gnu
        ;;
    test-packages) add "cmake pkg-config git clinfo man-db python3-pip python3-venv" ;;
    bench-windows | test-windows) add "$windows $wine" ;;
    test-systems) add "$suite $windows $wine qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        musl-tools slurmctld slurmd slurm-client munge flatpak" ;;
    fuzz) add "g++" ;;
    esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    if [ -n "$extras" ]; then
        # shellcheck disable=SC2086 # Splitting puts the names on one line.
        echo "setup: only apt is known. These goals also need your system's equivalents of:" $extras
    fi
    if printf '#include <CL/cl.h>\nint main(void) { return 0; }\n' |
        "${CC:-cc}" -DCL_TARGET_OPENCL_VERSION=120 -x c - -o /dev/null -lOpenCL 2>/dev/null; then
        set -- /etc/OpenCL/vendors/*.icd
        [ -e "$1" ] && exit 0
    fi
    cat >&2 <<END
setup: only apt is known. Install $needs:
  Fedora: opencl-headers ocl-icd-devel pocl
  Arch:   opencl-headers ocl-icd pocl
END
    exit 1
fi

missing=""
for package in $packages; do
    case " $missing " in *" $package "*) continue ;; esac
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
        missing="$missing $package"
    fi
done
[ -n "$missing" ] || exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

echo "setup: installing$missing"
# One unreachable third-party source should not stop the install from the others.
as_root apt-get update -qq || true
# shellcheck disable=SC2086 # One argument for each package.
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
