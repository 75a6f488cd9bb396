PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DESTDIR ?=

CARGO ?= cargo
CFLAGS ?= -O2
CXXFLAGS ?= -O2
WARNINGS := -Wall -Wextra -Werror

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
SONAME := libopencl_target.so.0
SOURCES := Cargo.toml Cargo.lock build.rs $(shell find src -name '*.rs')
LINK := -Iinclude -Lbuild -Wl,-rpath,'$$ORIGIN' $(LDFLAGS) -lopencl_target -lOpenCL
LIBRARY := build/libopencl_target.so
PRODUCTS := $(LIBRARY) build/libopencl_target.a build/opencl-target
DIST := opencl_target-$(VERSION)-linux-$(shell uname -m)

export PREFIX LIBDIR DESTDIR VERSION SONAME CARGO

.PHONY: all setup run test lint header install uninstall dist clean \
	bench bench-programs test-packages test-systems fuzz
# So that `make -j setup run` sets up first. Cargo is parallel by itself.
.NOTPARALLEL:
.DELETE_ON_ERROR:

all: $(PRODUCTS) build/demo

# Installs what the other goals of this command line need.
setup:
	@scripts/setup.sh $(MAKECMDGOALS)

run: build/demo
	@build/demo

build/$(SONAME): $(SOURCES)
	$(CARGO) rustc --locked --release --lib --no-default-features --target-dir target \
		--crate-type cdylib,staticlib
	install -D -m 644 target/release/libopencl_target.a build/libopencl_target.a
	install -m 755 target/release/libopencl_target.so $@

build/libopencl_target.a: build/$(SONAME) ;

$(LIBRARY): build/$(SONAME)
	ln -sf $(SONAME) $@

# It has a folder of its own, so that its features never reach the libraries.
build/opencl-target: $(SOURCES)
	$(CARGO) build --locked --release --bin opencl-target --no-default-features \
		--features command --target-dir target/command
	install -D -m 755 target/command/release/opencl-target $@

build/demo: c_examples/main.c include/opencl_target.h $(LIBRARY)
	$(CC) $(CFLAGS) $(WARNINGS) $< -o $@ $(LINK)

header:
	UPDATE_HEADER=1 $(CARGO) test --locked --test suite header::the_committed_header

test: build/pyopencl
	$(CARGO) test --locked

# The wheel brings its own, newer, OpenCL loader.
build/pyopencl:
	PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip install --quiet --only-binary=:all: \
		--target $@ pyopencl==2025.2.7

lint:
	$(CARGO) fmt --check
	rustfmt --check --edition 2024 tests/fuzz/*.rs
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(CARGO) clippy --locked --no-default-features -- -D warnings
	shellcheck .ci/run scripts/*.sh tests/*.sh
	/usr/bin/python3 -m flake8 --max-line-length 100 tests/python
	/usr/bin/python3 -m mypy --strict --ignore-missing-imports --cache-dir build/mypy tests/python

test-packages:
	tests/packages.sh

test-systems:
	tests/systems.sh

fuzz:
	tests/fuzz.sh

build/bench-%: benches/programs/%.c benches/programs/plain_scan.h $(LIBRARY)
	$(CC) $(CFLAGS) $(WARNINGS) $< -o $@ -Wl,--as-needed $(LINK)

build/bench-%: benches/programs/%.cpp
	$(CXX) $(CXXFLAGS) $(WARNINGS) $< -o $@ -lOpenCL

bench-programs: $(PRODUCTS) $(addprefix build/bench-,scan select calls boost)

bench: bench-programs
	$(CARGO) bench --locked --bench speed --target-dir target/command \
		--no-default-features --features command

install: $(PRODUCTS)
	@scripts/install.sh install

uninstall:
	@scripts/install.sh uninstall

dist: $(PRODUCTS)
	rm -rf build/$(DIST)
	PREFIX=/$(DIST) LIBDIR=/$(DIST)/lib DESTDIR=build scripts/install.sh install
	tar -C build --owner=0 --group=0 -czf build/$(DIST).tar.gz $(DIST)
	rm -rf build/$(DIST)

clean:
	rm -rf build target tests/fuzz/target
