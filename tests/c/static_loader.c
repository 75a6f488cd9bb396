/* A loader to link statically, whose one driver is ./own.so. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <dlfcn.h>

#define TABLE(handle) (*(const cl_icd_dispatch **)(handle))

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *count) {
    cl_api_clGetPlatformIDs list;
    *(void **)&list = dlsym(dlopen("./own.so", RTLD_LAZY), "clIcdGetPlatformIDsKHR");
    return list(num_entries, platforms, count);
}

void *clGetExtensionFunctionAddress(const char *name) {
    (void)name;
    return NULL;
}

#define INFO(function, handle_type)                                                        \
    cl_int function(handle_type handle, cl_uint name, size_t room, void *value, size_t *size) { \
        return TABLE(handle)->function(handle, name, room, value, size);                   \
    }
INFO(clGetPlatformInfo, cl_platform_id)
INFO(clGetDeviceInfo, cl_device_id)
INFO(clGetContextInfo, cl_context)

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type types, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *count) {
    return TABLE(platform)->clGetDeviceIDs(platform, types, num_entries, devices, count);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status) {
    return TABLE(devices[0])->clCreateContext(properties, count, devices, notify, data, status);
}

cl_int clReleaseContext(cl_context context) { return TABLE(context)->clReleaseContext(context); }

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
                                     const size_t *lengths, cl_int *status) {
    return TABLE(context)->clCreateProgramWithSource(context, count, sources, lengths, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data) {
    return TABLE(program)->clBuildProgram(program, count, devices, options, notify, data);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_uint name, size_t room,
                             void *value, size_t *size) {
    return TABLE(program)->clGetProgramBuildInfo(program, device, name, room, value, size);
}

cl_int clReleaseProgram(cl_program program) { return TABLE(program)->clReleaseProgram(program); }
