# For FetchContent and add_subdirectory: builds the libraries with cargo, on Linux.
cmake_minimum_required(VERSION 3.16)
project(opencl_target LANGUAGES C)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "This builds opencl_target only on and for Linux; see docs/installing.md")
endif()

find_package(OpenCL REQUIRED)
find_program(OPENCL_TARGET_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT OPENCL_TARGET_CARGO)
  message(FATAL_ERROR "opencl_target is built with Rust, but cargo was not found")
endif()

file(STRINGS build.rs soname REGEX "^const SONAME")
string(REGEX MATCH "libopencl_target[^\"]*" soname "${soname}")
set(built "${CMAKE_CURRENT_BINARY_DIR}/cargo/release")
set(shared "${CMAKE_CURRENT_BINARY_DIR}/${soname}")
set(static "${built}/libopencl_target.a")
set(cargo_rustc "${OPENCL_TARGET_CARGO}" rustc --locked --release --package opencl_target --lib
  --target-dir "${CMAKE_CURRENT_BINARY_DIR}/cargo")

add_custom_target(opencl_target_cargo
  COMMAND ${cargo_rustc} --no-default-features --features c-api --crate-type staticlib
  COMMAND ${cargo_rustc} --crate-type cdylib
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/libopencl_target.so" "${shared}"
  BYPRODUCTS "${shared}" "${static}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)

include(packaging/targets.cmake)
opencl_target_import("${shared}" "${static}" "${CMAKE_CURRENT_SOURCE_DIR}/include" GLOBAL)
add_dependencies(opencl_target::opencl_target opencl_target_cargo)
add_dependencies(opencl_target::static opencl_target_cargo)

# The library is installed with the project that uses it, where that project's programs find it.
include(GNUInstallDirs)
install(PROGRAMS "${shared}" DESTINATION "${CMAKE_INSTALL_LIBDIR}" OPTIONAL)
if(NOT CMAKE_SKIP_RPATH AND NOT CMAKE_SKIP_INSTALL_RPATH)
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  # It goes through a file, since generators differ in how they pass on a dollar sign.
  set(options "${CMAKE_CURRENT_BINARY_DIR}/rpath.txt")
  file(WRITE "${options}" "-rpath \"$ORIGIN/${bin_to_lib}\"\n")
  set_property(TARGET opencl_target::opencl_target
    PROPERTY INTERFACE_LINK_OPTIONS "LINKER:@${options}")
endif()
