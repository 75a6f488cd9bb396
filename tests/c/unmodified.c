/* A program that knows nothing of this project. It prints every device that it can see or, with
 * an argument, what each way of not naming a device gives. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

enum { MOST = 1024 };

static cl_device_id devices[MOST];

static void print_names(const char *label, cl_int status, size_t count) {
    fputs(label, stdout);
    if (status != CL_SUCCESS) {
        printf(" error %d", status);
    }
    for (size_t i = 0; status == CL_SUCCESS && i < count; i++) {
        char name[256] = "";
        /* Some tests make every question fail the first time. */
        for (int tries = 0; tries < 2 && name[0] == '\0'; tries++) {
            clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        }
        printf(" [%s]", name);
    }
    putchar('\n');
}

static void print_devices(const char *label, cl_platform_id platform, cl_device_type types) {
    cl_uint count = 0;
    cl_int status = clGetDeviceIDs(platform, types, MOST, devices, &count);
    print_names(label, status, count);
}

static void print_context(const char *label, cl_platform_id platform, cl_device_type types) {
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_int status;
    size_t size = 0;
    cl_context context = clCreateContextFromType(platform ? properties : NULL, types, NULL, NULL, &status);
    if (context != NULL) {
        clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &size);
    }
    print_names(label, status, size / sizeof *devices);
    if (context != NULL) {
        clReleaseContext(context);
    }
}

int main(int argc, char **argv) {
    (void)argv;
    cl_platform_id platforms[64];
    cl_uint count = 0;
    char name[256] = "";
    cl_int status = clGetPlatformIDs(64, platforms, &count);
    if (status != CL_SUCCESS) {
        print_names("platforms:", status, 0);
    } else if (argc == 1) {
        for (cl_uint i = 0; i < count; i++) {
            clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
            printf("%s", name);
            print_devices(":", platforms[i], CL_DEVICE_TYPE_ALL);
        }
    } else {
        clGetPlatformInfo(NULL, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        printf("null platform: %s\n", name);
        print_devices("its devices:", NULL, CL_DEVICE_TYPE_ALL);
        print_devices("default:", platforms[0], CL_DEVICE_TYPE_DEFAULT);
        print_devices("accelerators:", platforms[0], CL_DEVICE_TYPE_ACCELERATOR);
        print_devices("no type:", platforms[0], 0);
        print_context("context of all:", platforms[0], CL_DEVICE_TYPE_ALL);
        print_context("default context:", NULL, CL_DEVICE_TYPE_DEFAULT);
        print_context("cpu context:", NULL, CL_DEVICE_TYPE_CPU);
    }
    return 0;
}
