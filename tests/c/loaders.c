/* Loads each argument as a further OpenCL loader, and counts the devices that each one shows. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include "check.h"

int main(int argc, char **argv) {
    void *loaders[argc];
    /* The second pass shows that a later loader does not disturb an earlier one. */
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 1; i < argc; i++) {
            loaders[i] = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
            CHECK(loaders[i] != NULL);
            cl_api_clGetPlatformIDs list_platforms = dlsym(loaders[i], "clGetPlatformIDs");
            cl_api_clGetDeviceIDs list_devices = dlsym(loaders[i], "clGetDeviceIDs");
            cl_platform_id platform;
            cl_uint count = 0;
            if (list_platforms(1, &platform, NULL) == CL_SUCCESS) {
                list_devices(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
            }
            printf("%u", count);
        }
        putchar('\n');
    }
    return 0;
}
