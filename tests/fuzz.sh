#!/bin/sh
# Fuzzes the query parser and the reader of driver strings, for FUZZ_SECONDS each.
# Needs cargo-fuzz: cargo install --locked cargo-fuzz.
set -eu

# Sanitizers are an unstable feature of the compiler.
export RUSTC_BOOTSTRAP=1
for target in query driver; do
    cargo fuzz run --fuzz-dir tests/fuzz "$target" -- -max_total_time="${FUZZ_SECONDS:-600}" \
        -max_len=5000 -timeout=5 -dict=tests/fuzz/words.dict -print_final_stats=1
done
