/* A driver with one device, named Narrow. Unlike the fake driver, it builds for 32-bit Windows. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <string.h>

static const cl_icd_dispatch table;
static const cl_icd_dispatch *object = &table;

static cl_int CL_API_CALL get_platform_ids(cl_uint num_entries, cl_platform_id *ids, cl_uint *count) {
    if (num_entries > 0) {
        *ids = (cl_platform_id)&object;
    }
    *count = 1;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL get_device_ids(cl_platform_id platform, cl_device_type types,
                                         cl_uint num_entries, cl_device_id *ids, cl_uint *count) {
    (void)platform, (void)types;
    return get_platform_ids(num_entries, (cl_platform_id *)ids, count);
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t size,
                                          void *value, size_t *size_out) {
    (void)device, (void)size_out;
    if (name != CL_DEVICE_NAME) {
        return CL_INVALID_VALUE;
    }
    strncpy(value, "Narrow", size);
    return CL_SUCCESS;
}

static const cl_icd_dispatch table = {.clGetDeviceIDs = get_device_ids, .clGetDeviceInfo = get_device_info};

__declspec(dllexport) void *CL_API_CALL clGetExtensionFunctionAddress(const char *name) {
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)get_platform_ids : NULL;
}
