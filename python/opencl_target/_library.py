"""Opens the copy of the C library that lies beside this file, and declares its functions."""

import ctypes
import os
import sys
from ctypes import POINTER, c_bool, c_char_p, c_int32, c_size_t, c_uint32, c_void_p

import pyopencl._cl

_FILE_NAMES = {"win32": "opencl_target.dll", "darwin": "libopencl_target.dylib"}
_file_name = _FILE_NAMES.get(sys.platform, "libopencl_target.so")
_library = ctypes.CDLL(os.path.join(os.path.dirname(os.path.abspath(__file__)), _file_name))

find = _library.opencl_target_find
find.argtypes = [c_char_p, POINTER(c_void_p), POINTER(c_void_p)]
find.restype = c_int32

find_all = _library.opencl_target_find_all
find_all.argtypes = [c_char_p, c_uint32, POINTER(c_void_p), POINTER(c_uint32)]
find_all.restype = c_int32

context = _library.opencl_target_context
context.argtypes = [c_char_p, POINTER(c_void_p), POINTER(c_int32)]
context.restype = c_void_p

identify = _library.opencl_target_identify
identify.argtypes = [c_void_p, c_char_p, c_size_t]
identify.restype = c_size_t

last_error = _library.opencl_target_last_error
last_error.restype = c_char_p

last_exception = _library.opencl_target_python_exception
last_exception.restype = c_char_p

_share_loader = _library.opencl_target_python_share_loader
_share_loader.argtypes = [c_char_p]
_share_loader.restype = c_bool

# pyopencl's wheels bring a loader of their own, and the library has to see the same drivers.
if not _share_loader(os.fsencode(pyopencl._cl.__file__)):
    raise ImportError(f"cannot find the OpenCL loader that {pyopencl._cl.__file__} uses")
