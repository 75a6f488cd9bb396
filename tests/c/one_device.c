/* A program that knows nothing of this project. It checks that every way of finding a device leads
 * to the same single one, from 16 threads that race the first call. Then it runs a kernel there,
 * and prints the result and the device's name. With the argument "gpu", it asks only for GPUs. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>

#include "check.h"

enum { THREADS = 16 };

static cl_device_type type = CL_DEVICE_TYPE_ALL;
static pthread_barrier_t start;

static cl_platform_id only_platform(void) {
    cl_platform_id platforms[8];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(8, platforms, &count) == CL_SUCCESS && count == 1);
    return platforms[0];
}

static cl_device_id only_device(cl_platform_id platform, cl_device_type types) {
    cl_device_id devices[8];
    cl_uint count = 0;
    CHECK(clGetDeviceIDs(platform, types, 8, devices, &count) == CL_SUCCESS && count == 1);
    return devices[0];
}

static void *race(void *unused) {
    (void)unused;
    pthread_barrier_wait(&start);
    return only_device(only_platform(), type);
}

static cl_context context_from_type(cl_platform_id platform, cl_device_type types, cl_device_id expected) {
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_device_id devices[8];
    size_t size = 0;
    cl_context context = clCreateContextFromType(platform ? properties : NULL, types, NULL, NULL, NULL);
    /* What a NULL platform means is up to the loader, and some refuse it. */
    CHECK(context != NULL || platform == NULL);
    if (context != NULL) {
        CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &size) == CL_SUCCESS);
        CHECK(size == sizeof *devices && devices[0] == expected);
    }
    return context;
}

static cl_int run_kernel(cl_context context, cl_device_id device) {
    const char *source = "kernel void put(global int *out) { *out = 6 * 7; }";
    cl_int result = 0;
    size_t one = 1;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program, "put", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof result, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer) == CL_SUCCESS);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL) == CL_SUCCESS);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL) == CL_SUCCESS);
    return result;
}

int main(int argc, char **argv) {
    (void)argv;
    type = argc > 1 ? CL_DEVICE_TYPE_GPU : type;
    pthread_t threads[THREADS];
    void *found[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, race, NULL) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], &found[i]) == 0 && found[i] == found[0]);
    }

    cl_device_id device = found[0], by_null_platform[8];
    cl_platform_id platform = only_platform(), owner;
    cl_device_type claimed;
    cl_uint count = 0;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof owner, &owner, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof claimed, &claimed, NULL) == CL_SUCCESS);
    CHECK(owner == platform && (claimed & type) != 0);
    CHECK(only_device(platform, CL_DEVICE_TYPE_DEFAULT) == device);
    if (clGetDeviceIDs(NULL, type, 8, by_null_platform, &count) == CL_SUCCESS) {
        CHECK(count == 1 && by_null_platform[0] == device);
    }
    context_from_type(NULL, type, device);
    context_from_type(platform, CL_DEVICE_TYPE_DEFAULT, device);

    char name[256] = "";
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL) == CL_SUCCESS);
    cl_int from_type = run_kernel(context_from_type(platform, type, device), device);
    cl_int from_list = run_kernel(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), device);
    printf("%d %d %s\n", from_type, from_list, name);
    return 0;
}
