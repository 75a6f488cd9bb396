PREFIX ?= /usr/local
LIBDIR ?= lib
DESTDIR ?=

CARGO ?= cargo
CFLAGS ?= -O2
CXXFLAGS ?= -O2
WARNINGS := -Wall -Wextra -Werror

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
SONAME := $(shell sed -n 's/^const SONAME: &str = "\(.*\)";/\1/p' build.rs)
CARGO_TARGET_DIR ?= target
MANIFESTS := Cargo.toml Cargo.lock build.rs
sources = $(MANIFESTS) $(shell find crates/core $(1) -name '*.rs' -o -name Cargo.toml)
LINK := -Iinclude -Lbuild -Wl,-rpath,'$$ORIGIN' $(LDFLAGS) -lopencl_target -lOpenCL
LIBRARY := build/libopencl_target.so
PROXY := build/libopencl_target_proxy.so
PRODUCTS := $(LIBRARY) build/libopencl_target.a $(PROXY) build/opencl-target
PYTHON_SOURCES := python tests/python benches/programs/first_call.py tests/windows/ordinary_user.py
# The suite's scripts run in a folder of their own, split $TOOL into words on purpose, and put
# conditions, with their variables, in single quotes for `until_true` to evaluate.
MEANT_IN_TEST_SCRIPTS := SC2016,SC2034,SC2046,SC2086,SC2164
MODULE_SOURCES := pyproject.toml $(wildcard python/*.py python/*/*.py)
SITE := build/site/unpacked
DIST := opencl_target-$(VERSION)-linux-$(shell uname -m)
WINDOWS_SOURCES := $(call sources,src crates) scripts/windows.sh
WINDOWS_ZIP := build/opencl_target-$(VERSION)-windows-x86_64.zip
WINDOWS_WHEEL := build/opencl_target-$(VERSION)-py3-none-win_amd64.whl

# Each product is built alone, so that it gets none of the others' dependencies. They have a folder
# of their own, since a plain `cargo build --release` writes other files under the same names.
SHIPPED := $(CARGO_TARGET_DIR)/shipped
BUILD = $(CARGO) rustc --locked --release --target-dir "$(SHIPPED)" --package
WITH_PROXY = OPENCL_TARGET_BUILT_PROXY="$(CURDIR)/$(PROXY)"

export PREFIX LIBDIR DESTDIR VERSION SONAME CARGO

.PHONY: all setup run test lint header install uninstall dist clean \
	dist-windows wheel wheel-windows bench bench-programs bench-windows test-packages test-systems test-windows fuzz
# So that `make -j setup run` sets up first. Cargo is parallel by itself.
.NOTPARALLEL:
.DELETE_ON_ERROR:

all: $(PRODUCTS) build/demo

# Installs what the other goals of this command line need.
setup:
	@scripts/setup.sh $(MAKECMDGOALS)

run: build/demo
	@build/demo

build/$(SONAME): $(call sources,src)
	$(BUILD) opencl_target --lib --crate-type cdylib
	install -D -m 755 "$(SHIPPED)/release/libopencl_target.so" $@

$(LIBRARY): build/$(SONAME)
	ln -sf $(SONAME) $@

# It leaves out the layer's exports, so that it can be linked into another layer.
build/libopencl_target.a: $(call sources,src)
	$(BUILD) opencl_target --lib --no-default-features --features c-api --crate-type staticlib
	install -D -m 644 "$(SHIPPED)/release/libopencl_target.a" $@

$(PROXY): $(call sources,crates/proxy)
	$(BUILD) opencl_target_proxy -- -C strip=symbols
	install -D -m 755 "$(SHIPPED)/release/libopencl_target_proxy.so" $@

build/opencl-target: $(PROXY) $(call sources,crates/command)
	$(WITH_PROXY) $(BUILD) opencl_target_command
	install -D -m 755 "$(SHIPPED)/release/opencl-target" $@

build/demo: c_examples/main.c include/opencl_target.h $(LIBRARY)
	$(CC) $(CFLAGS) $(WARNINGS) $< -o $@ $(LINK)

header:
	UPDATE_HEADER=1 $(CARGO) test --locked --features header --test header_drift

# The unit and doc tests, then the suite, which tries the files in build/.
test: $(PRODUCTS) $(SITE) build/peers/everyday
	$(CARGO) test --locked --workspace --features header
	$(CARGO) run --locked --package opencl_target --example opencl3_kernel | grep -F "[0, 1, 4, 9, 16, 25]"
	$(CARGO) test --locked --test suite -- $(ONLY)

build/peers/%: tests/fetch-peers.sh
	tests/fetch-peers.sh $*
	touch $@

lint: build/peers/everyday build/python/bin/hatchling
	$(CARGO) fmt --all --check
	rustfmt --check --edition 2024 tests/fuzz/*.rs
	$(CARGO) clippy --locked --workspace --all-features --all-targets -- -D warnings
	$(CARGO) clippy --locked --test suite --test windows --bench windows -- -D warnings
	$(CARGO) clippy --locked --package opencl_target --no-default-features -- -D warnings
	RUSTDOCFLAGS=-Dwarnings $(CARGO) doc --locked --no-deps --workspace
	shellcheck .ci/run scripts/*.sh tests/*.sh tests/windows/*.sh
	shellcheck --shell bash --exclude $(MEANT_IN_TEST_SCRIPTS) tests/support/*.sh tests/scripts/*/*.sh
	/usr/bin/python3 -m flake8 --max-line-length 100 $(PYTHON_SOURCES)
	PYTHONPATH=build/peers/pyopencl build/python/bin/mypy --strict --cache-dir build/mypy \
		$(PYTHON_SOURCES)

test-packages: build/peers/everyday
	tests/packages.sh

# Release 0.3.0, for the tests that run it beside this one. It need not be fast.
LAST_RELEASE := 449cc0d
build/last-release/build/opencl-target:
	mkdir -p build/last-release
	git archive $(LAST_RELEASE) | tar -x -C build/last-release
	CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=0 \
		$(MAKE) -C build/last-release CARGO_TARGET_DIR=target

test-systems: $(PRODUCTS) $(SITE) build/peers/everyday build/peers/large \
		build/last-release/build/opencl-target
	tests/systems.sh

build/wine/fetched: tests/windows/fetch.sh tests/windows/ordinary_user.py
	tests/windows/fetch.sh
	touch $@

test-windows: dist-windows wheel-windows build/wine/fetched
	tests/windows/run.sh $(WINDOWS_PARTS)

fuzz:
	tests/fuzz.sh

build/bench-%: benches/programs/%.c benches/programs/plain_scan.h $(LIBRARY)
	$(CC) $(CFLAGS) $(WARNINGS) $< -o $@ -Wl,--as-needed $(LINK)

build/bench-%: benches/programs/%.cpp
	$(CXX) $(CXXFLAGS) $(WARNINGS) $< -o $@ -lOpenCL

bench-programs: $(PRODUCTS) $(SITE) build/peers/everyday $(addprefix build/bench-,scan kernel select calls boost)

bench: bench-programs
	$(CARGO) bench --locked --profile dev --bench speed -- $(ONLY)

bench-windows: dist-windows build/wine/fetched
	tests/windows/run.sh bench

install: $(PRODUCTS)
	@scripts/install.sh install

uninstall:
	@scripts/install.sh uninstall

dist: $(PRODUCTS)
	rm -rf build/$(DIST)
	PREFIX=/$(DIST) LIBDIR=lib DESTDIR=build scripts/install.sh install
	tar -C build --owner=0 --group=0 -czf build/$(DIST).tar.gz $(DIST)
	rm -rf build/$(DIST)

dist-windows: $(WINDOWS_ZIP)

$(WINDOWS_ZIP): $(WINDOWS_SOURCES) include/opencl_target.h $(wildcard *.md docs/* packaging/*.txt)
	scripts/windows.sh zip

# Tools from PyPI, kept out of the system's Python.
build/python/bin/hatchling:
	/usr/bin/python3 -m venv build/python
	build/python/bin/pip install --quiet 'hatchling>=1.26,<2' 'mypy>=1.18,<3' pytest

wheel: $(SITE)

# The wheel's name depends on the glibc that it needs, so the unpacked wheel stands for it.
$(SITE): build/python/bin/hatchling $(PROXY) $(call sources,src crates/command) $(MODULE_SOURCES)
	rm -rf build/*linux*.whl $(@D)
	$(WITH_PROXY) CARGO_TARGET_DIR="$(SHIPPED)" $< build --target wheel --directory build
	/usr/bin/python3 -m zipfile --extract build/*linux*.whl $(@D)
	touch $@

wheel-windows: $(WINDOWS_WHEEL)

$(WINDOWS_WHEEL): $(WINDOWS_SOURCES) $(MODULE_SOURCES) build/python/bin/hatchling
	scripts/windows.sh wheel

clean:
	rm -rf build tests/fuzz/target
	$(CARGO) clean --target-dir "$(CARGO_TARGET_DIR)"
