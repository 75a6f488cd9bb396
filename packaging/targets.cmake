# Defines the two targets, for an installed package and for a source build alike.
function(opencl_target_import shared static include_dir)
  add_library(opencl_target::opencl_target SHARED IMPORTED ${ARGN})
  get_filename_component(soname "${shared}" NAME)
  set_target_properties(opencl_target::opencl_target PROPERTIES
    IMPORTED_LOCATION "${shared}"
    IMPORTED_SONAME "${soname}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
    INTERFACE_LINK_LIBRARIES OpenCL::OpenCL)

  add_library(opencl_target::static STATIC IMPORTED ${ARGN})
  set_target_properties(opencl_target::static PROPERTIES
    IMPORTED_LOCATION "${static}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
    INTERFACE_LINK_LIBRARIES "OpenCL::OpenCL;pthread;${CMAKE_DL_LIBS};m")
endfunction()
