name: CI

on:
  push:
    branches: [main]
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
