/* Says which of PoCL's devices the first visible one is. It takes PoCL's own function before the
 * loader starts, so that no hook is in the way. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include "check.h"

int main(void) {
    cl_platform_id platform;
    cl_device_id device, all[64];
    cl_uint platforms, visible, count;
    void *(*get_address)(const char *) =
        dlsym(dlopen("libpocl.so.2", RTLD_LAZY), "clGetExtensionFunctionAddress");
    cl_api_clGetPlatformIDs list_platforms = get_address("clIcdGetPlatformIDsKHR");
    CHECK(list_platforms(1, &platform, NULL) == CL_SUCCESS);
    const cl_icd_dispatch *driver = *(cl_icd_dispatch **)platform;
    CHECK(driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 64, all, &count) == CL_SUCCESS);
    cl_icd_dispatch before = *driver;

    CHECK(clGetPlatformIDs(1, &platform, &platforms) == CL_SUCCESS && platforms == 1);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, &visible) == CL_SUCCESS);
    CHECK(driver->clEnqueueNDRangeKernel == before.clEnqueueNDRangeKernel);
    CHECK((count == 1) == (driver->clGetDeviceIDs == before.clGetDeviceIDs));
    for (cl_uint i = 0; i < count; i++) {
        if (all[i] == device) {
            printf("%u visible, number %u\n", visible, i);
        }
    }
    return 0;
}
