/* Says which of its driver's devices the first visible one is, by going round loader and layer. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include "check.h"

int main(void) {
    cl_platform_id platform;
    cl_device_id device, all[64];
    cl_uint platforms, visible, count;
    CHECK(clGetPlatformIDs(1, &platform, &platforms) == CL_SUCCESS && platforms == 1);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, &visible) == CL_SUCCESS);
    const cl_icd_dispatch *driver = *(cl_icd_dispatch **)platform;
    CHECK(driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 64, all, &count) == CL_SUCCESS);
    for (cl_uint i = 0; i < count; i++) {
        if (all[i] == device) {
            printf("%u visible, number %u\n", visible, i);
        }
    }
    return 0;
}
