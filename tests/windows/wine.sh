#!/usr/bin/env bash
# Runs a Windows program in the private Wine, as an ordinary user. It needs no variable, since the
# tests clear theirs.
#
# TEST_ELEVATED   uses the system's Wine, where every process is elevated
# TEST_GRAPHICS   lets loaders ask for display adapters, which starts Wine's slow desktop
set -euo pipefail
shopt -s nullglob

bed=${0%/tests/windows/*}/build/wine
programs=$bed/root/usr/lib/wine
[ -z "${TEST_ELEVATED:-}" ] || programs=/usr/lib/wine
export WINEPREFIX=$bed/prefix WINESERVER=$programs/wineserver64 WINELOADER=$programs/wine64
# Wine finds its running server by this folder.
unset TMPDIR
export WINEDEBUG=${WINEDEBUG:--all} LC_ALL=C.UTF-8
export WINEDLLOVERRIDES="opencl=n;winedbg.exe,winemenubuilder.exe=;${WINEDLLOVERRIDES:-}"
[ -n "${TEST_GRAPHICS:-}" ] || WINEDLLOVERRIDES+=";dxgi="

# The tests that Linux shares install their drivers as .icd files.
for file in "${OCL_ICD_VENDORS:-/nonexistent}"/*.icd; do
    library=$(<"$file")
    export OCL_ICD_FILENAMES="${OCL_ICD_FILENAMES:+$OCL_ICD_FILENAMES;}Z:${library//\//\\}"
done

# With randomised addresses, Wine now and then fails to map its own data and exits 1.
exec setarch -R "$WINELOADER" "$@"
