/* Stands in for the loaders that no package offers: one that is built into a program, a 32-bit
 * one, and one FROM_2018 that reads no variable. It finds drivers in the order that Khronos's does. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <string.h>
#include <windows.h>

enum { MOST = 16 };

#define TABLE(handle) (*(const cl_icd_dispatch **)(handle))

static cl_platform_id found[MOST];
static cl_uint found_count;

static void add_driver(const char *name) {
    HMODULE driver = LoadLibraryA(name);
    __typeof__(clGetPlatformIDs) *list = NULL;
    void *(CL_API_CALL *get_address)(const char *) =
        driver ? (void *)GetProcAddress(driver, "clGetExtensionFunctionAddress") : NULL;
    cl_uint count = 0;
    if (get_address != NULL && (list = get_address("clIcdGetPlatformIDsKHR")) != NULL &&
        list(MOST - found_count, found + found_count, &count) == CL_SUCCESS) {
        found_count += count;
    } else if (driver != NULL) {
        FreeLibrary(driver);
    }
}

static void add_drivers(void) {
    char names[4096];
#ifndef FROM_2018
    if (GetEnvironmentVariableA("OCL_ICD_FILENAMES", names, sizeof names)) {
        char *rest;
        for (char *name = strtok_r(names, ";", &rest); name; name = strtok_r(NULL, ";", &rest)) {
            add_driver(name);
        }
    }
#endif
    HKEY key;
    if (RegOpenKeyA(HKEY_LOCAL_MACHINE, "SOFTWARE\\Khronos\\OpenCL\\Vendors", &key) == ERROR_SUCCESS) {
        DWORD size;
        for (DWORD i = 0; size = sizeof names, !RegEnumValueA(key, i, names, &size, 0, 0, 0, 0); i++) {
            add_driver(names);
        }
        RegCloseKey(key);
    }
}

cl_int CL_API_CALL clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *count) {
    static int has_started;
    if (!has_started++) {
        add_drivers();
    }
    for (cl_uint i = 0; i < found_count && i < num_entries; i++) {
        platforms[i] = found[i];
    }
    if (count != NULL) {
        *count = found_count;
    }
    return found_count > 0 ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size,
                                     void *value, size_t *size_out) {
    return TABLE(platform)->clGetPlatformInfo(platform, name, size, value, size_out);
}

cl_int CL_API_CALL clGetDeviceIDs(cl_platform_id platform, cl_device_type types, cl_uint num_entries,
                                  cl_device_id *devices, cl_uint *count) {
    return TABLE(platform)->clGetDeviceIDs(platform, types, num_entries, devices, count);
}

cl_int CL_API_CALL clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                                   size_t *size_out) {
    return TABLE(device)->clGetDeviceInfo(device, name, size, value, size_out);
}

#ifdef FROM_2018
void *CL_API_CALL clGetExtensionFunctionAddress(const char *name) {
    (void)name;
    return NULL;
}

/* The command takes a library for OpenCL only if it has these, though listing calls none. */
#define NEVER_CALLED(name) void name##_entry(void) __asm__(#name); void name##_entry(void) { abort(); }
NEVER_CALLED(clCreateContext)
NEVER_CALLED(clGetContextInfo)
NEVER_CALLED(clCreateProgramWithSource)
NEVER_CALLED(clBuildProgram)
NEVER_CALLED(clGetProgramBuildInfo)
NEVER_CALLED(clReleaseProgram)
#endif
