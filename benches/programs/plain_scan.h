/* The yardstick: the least that C needs to find a device by its version. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

static inline cl_device_id plain_scan(const char *text, cl_platform_id *platform) {
    cl_platform_id platforms[64];
    cl_device_id devices[1024];
    cl_uint platform_count = 0;
    clGetPlatformIDs(64, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 64; p++) {
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 1024, devices, &count);
        for (cl_uint d = 0; d < count && d < 1024; d++) {
            char version[1024];
            if (clGetDeviceInfo(devices[d], CL_DEVICE_VERSION, sizeof version, version, NULL) == CL_SUCCESS &&
                strstr(version, text) != NULL) {
                *platform = platforms[p];
                return devices[d];
            }
        }
    }
    return NULL;
}
