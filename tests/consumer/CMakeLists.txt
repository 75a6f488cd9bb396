# A user's project, which takes the library from GIT_URL if that is set, or else from a package.
cmake_minimum_required(VERSION 3.16)
project(consumer C)
set(WANTED 0.1 CACHE STRING "The version or range to ask for")

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(opencl_target GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(opencl_target)
else()
  find_package(opencl_target ${WANTED} REQUIRED)
endif()

add_compile_options(-Wall -Wextra -Werror)
add_executable(with_shared main.c)
target_link_libraries(with_shared opencl_target::opencl_target)
add_executable(with_static main.c)
target_link_libraries(with_static opencl_target::static)
install(TARGETS with_shared)
