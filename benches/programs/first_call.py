"""Prints the seconds that a process's first device takes, once pyopencl has been imported.

With an argument it asks the module for that target. Without, it lists the devices itself.
"""

import sys
import time

import pyopencl

start = time.perf_counter()
if len(sys.argv) > 1:
    import opencl_target

    opencl_target.select(sys.argv[1])
else:
    for platform in pyopencl.get_platforms():
        platform.get_devices()
print(time.perf_counter() - start)
