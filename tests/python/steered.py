"""Runs a kernel through pyopencl's own choice of device, and prints what it could see."""

import numpy
import pyopencl


def main() -> None:
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    result = numpy.zeros(1, dtype=numpy.int32)
    buffer = pyopencl.Buffer(context, pyopencl.mem_flags.WRITE_ONLY, result.nbytes)
    program = pyopencl.Program(context, "kernel void put(global int *out) { *out = 42; }").build()
    program.put(queue, (1,), None, buffer)
    pyopencl.enqueue_copy(queue, result, buffer)

    count = sum(len(platform.get_devices()) for platform in pyopencl.get_platforms())
    print(count, result[0], context.devices[0].name)
    print(pyopencl.__file__)


main()
