/* A whole process that does one plain scan, then builds and runs a small kernel. */
#include "plain_scan.h"

int main(int argc, char **argv) {
    const char *source = "kernel void put(global int *out) { *out = 42; }";
    cl_platform_id platform;
    cl_device_id device = plain_scan(argc > 1 ? argv[1] : "", &platform);
    cl_int result = 0;
    size_t one = 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "put", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof result, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
    return result != 42;
}
