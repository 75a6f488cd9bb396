name: CI

on:
  push:
    branches: [main]
    tags: ["*"]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # The tests are written for Debian 12's loader and drivers.
    container:
      image: rust:bookworm
      # One test makes a process namespace, and another runs programs under strace.
      options: --init --cap-add SYS_ADMIN --cap-add SYS_PTRACE --security-opt apparmor=unconfined
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
        env:
          # The checkout belongs to another user than the container's.
          GIT_CONFIG_COUNT: 1
          GIT_CONFIG_KEY_0: safe.directory
          GIT_CONFIG_VALUE_0: "*"

  native:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Windows'
        run: rustup target add i686-pc-windows-msvc
      - run: cargo test --locked --workspace --exclude opencl_target_proxy --lib --bins
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install .
      # These machines may have no device, for which the status is 1. On the macOS ones Apple's
      # framework fails with -30, for which it is 3. Either way the JSON must be whole.
      - name: List the devices
        run: |
          opencl-target list --json >devices.json || [[ $? == [13] ]]
          python -c 'import json; print(json.load(open("devices.json"))["devices"])'

  packages:
    if: github.ref_type == 'tag'
    needs: [ci, native]
    runs-on: ubuntu-latest
    container: rust:bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: make setup dist wheel dist-windows wheel-windows
      - uses: actions/upload-artifact@v4
        with:
          name: opencl_target-${{ github.ref_name }}
          path: |
            build/*.tar.gz
            build/*.zip
            build/*.whl
          if-no-files-found: error
