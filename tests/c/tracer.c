/* A library to preload, which passes a call on to the loader as tracing tools do. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

static void *loader;

__attribute__((constructor)) static void start(void) {
    loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_GLOBAL);
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *count) {
    cl_int (*next)(cl_uint, cl_platform_id *, cl_uint *);
    *(void **)&next = dlsym(loader, "clGetPlatformIDs");
    fputs("traced\n", stderr);
    return next(num_entries, platforms, count);
}
