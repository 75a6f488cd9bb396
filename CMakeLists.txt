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

set(built "${CMAKE_CURRENT_BINARY_DIR}/cargo/release")
set(shared "${CMAKE_CURRENT_BINARY_DIR}/libopencl_target.so.0")
set(static "${built}/libopencl_target.a")
get_filename_component(loader_dir "${OpenCL_LIBRARY}" DIRECTORY)

add_custom_target(opencl_target_cargo
  COMMAND "${OPENCL_TARGET_CARGO}" rustc --locked --release --lib --no-default-features
    --crate-type cdylib,staticlib --target-dir "${CMAKE_CURRENT_BINARY_DIR}/cargo"
    -- -L "native=${loader_dir}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/libopencl_target.so" "${shared}"
  BYPRODUCTS "${shared}" "${static}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)

include(packaging/targets.cmake)
opencl_target_import("${shared}" "${static}" "${CMAKE_CURRENT_SOURCE_DIR}/include" GLOBAL)
add_dependencies(opencl_target::opencl_target opencl_target_cargo)
add_dependencies(opencl_target::static opencl_target_cargo)
