/* Prints what clCreateContextFromType makes of several lists of properties. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

static void try_list(const cl_context_properties *list, size_t size) {
    cl_context_properties kept[8];
    size_t kept_size = 0;
    cl_int status;
    cl_context context = clCreateContextFromType(list, CL_DEVICE_TYPE_ALL, NULL, NULL, &status);
    if (context == NULL) {
        printf("error %d\n", status);
        return;
    }
    clGetContextInfo(context, CL_CONTEXT_PROPERTIES, sizeof kept, kept, &kept_size);
    puts(kept_size == size && (size == 0 || memcmp(kept, list, size) == 0) ? "kept" : "changed");
    clReleaseContext(context);
}

int main(void) {
    cl_platform_id id;
    clGetPlatformIDs(1, &id, NULL);
    cl_context_properties platform = (cl_context_properties)id;
    cl_context_properties two[] = {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_INTEROP_USER_SYNC, 0, 0};
    cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM, platform, 0};
    try_list(NULL, 0);
    try_list(two, sizeof two);
    try_list(twice, sizeof twice);
    return 0;
}
