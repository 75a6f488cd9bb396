/* From a target (the argument, or else OPENCL_TARGET) to a checked result. */
#define CL_TARGET_OPENCL_VERSION 120
#include <opencl_target.h>

enum { LENGTH = 1024 };

static const char *source = "kernel void add(global int *sum, global const int *other) {\n"
                            "    sum[get_global_id(0)] += other[get_global_id(0)];\n"
                            "}\n";

static void stop_if(int has_failed, const char *reason) {
    if (has_failed) {
        fprintf(stderr, "%s\n", reason);
        exit(EXIT_FAILURE);
    }
}

static void check(cl_int status) {
    stop_if(status != CL_SUCCESS, opencl_target_error_name(status));
}

int main(int argc, char **argv) {
    cl_device_id device;
    cl_context context = opencl_target_context(argc > 1 ? argv[1] : NULL, &device, NULL);
    stop_if(context == NULL, opencl_target_last_error());
    cl_program program = opencl_target_build(context, source, NULL, NULL);
    stop_if(program == NULL, opencl_target_last_error());

    cl_int vectors[2][LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        vectors[0][i] = i;
        vectors[1][i] = i * i;
    }

    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    cl_kernel kernel = clCreateKernel(program, "add", &status);
    check(status);
    cl_mem buffers[2];
    for (cl_uint i = 0; i < 2; i++) {
        cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        buffers[i] = clCreateBuffer(context, flags, sizeof vectors[i], vectors[i], &status);
        check(status);
        check(clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]));
    }
    size_t length = LENGTH;
    cl_int sum[LENGTH];
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &length, NULL, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof sum, sum, 0, NULL, NULL));
    for (int i = 0; i < LENGTH; i++) {
        stop_if(sum[i] != i + i * i, "wrong sum");
    }

    char line[256];
    opencl_target_describe(device, line, sizeof line);
    printf("%d sums are right on %s\n", LENGTH, line);

    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseProgram(program);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
