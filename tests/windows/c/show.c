/* A program that knows nothing of this project. It prints the devices of the loader that it was
 * LINKED with, if any, and then those of each loader that an argument names. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <windows.h>

enum { MOST = 16 };

static void show(__typeof__(clGetPlatformIDs) *get_platforms, __typeof__(clGetDeviceIDs) *get_devices,
                 __typeof__(clGetDeviceInfo) *get_info) {
    cl_platform_id platforms[MOST];
    cl_uint platform_count = 0;
    get_platforms(MOST, platforms, &platform_count);
    fputs("devices:", stdout);
    for (cl_uint p = 0; p < platform_count; p++) {
        cl_device_id devices[MOST];
        cl_uint count = 0;
        get_devices(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
        for (cl_uint d = 0; d < count; d++) {
            char name[256] = "";
            cl_device_type type = 0;
            get_info(devices[d], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
            get_info(devices[d], CL_DEVICE_TYPE, sizeof type, &type, NULL);
            printf(" %s/%s", name, type & CL_DEVICE_TYPE_GPU ? "gpu" : "other");
        }
    }
    putchar('\n');
}

int main(int argc, char **argv) {
#ifdef LINKED
    show(clGetPlatformIDs, clGetDeviceIDs, clGetDeviceInfo);
#endif
    for (int i = 1; i < argc; i++) {
        HMODULE loader = LoadLibraryA(argv[i]);
        if (loader == NULL) {
            fprintf(stderr, "cannot open %s\n", argv[i]);
            return 1;
        }
        show((void *)GetProcAddress(loader, "clGetPlatformIDs"),
             (void *)GetProcAddress(loader, "clGetDeviceIDs"),
             (void *)GetProcAddress(loader, "clGetDeviceInfo"));
        FreeLibrary(loader);
    }
    return 0;
}
