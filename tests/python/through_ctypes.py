"""Calls the C library as programs did before there was a module. Also counts the loaders."""

import ctypes

import pyopencl

library = ctypes.CDLL("libopencl_target.so.0")
library.opencl_target_last_error.restype = ctypes.c_char_p
handle = ctypes.c_void_p()
if library.opencl_target_find(b"has=fp64; $OPENCL_TARGET", None, ctypes.byref(handle)) != 0:
    raise RuntimeError(library.opencl_target_last_error().decode())
device = pyopencl.Device.from_int_ptr(handle.value or 0, retain=False)

pyopencl.CommandQueue(pyopencl.Context([device]))
with open("/proc/self/maps") as maps:
    print(device.name, sum("libOpenCL" in line and "r-xp" in line for line in maps))
