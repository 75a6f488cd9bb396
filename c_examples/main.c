/* Selects a device by the argument, or else by OPENCL_TARGET, and says which it is. */
#include <opencl_target.h>

/* A driver's text must not act on the terminal. */
static void print_field(const char *label, cl_int status, const char *text) {
    printf("%-10s", label);
    if (status != CL_SUCCESS) {
        text = opencl_target_error_name(status);
    }
    for (; *text != '\0'; text++) {
        putchar(*text >= ' ' && *text <= '~' ? *text : '?');
    }
    putchar('\n');
}

static void print_device_field(const char *label, cl_device_id device, cl_device_info name) {
    char text[1024] = "";
    print_field(label, clGetDeviceInfo(device, name, sizeof text - 1, text, NULL), text);
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (argc > 1) {
        opencl_target_str(&platform, &device, argv[1]);
    } else {
        opencl_target_env(&platform, &device);
    }
    if (device == NULL) {
        puts("No OpenCL device matches the target.");
        return EXIT_FAILURE;
    }

    char name[1024] = "";
    cl_int status = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    print_field("Platform:", status, name);
    print_device_field("Device:", device, CL_DEVICE_NAME);
    print_device_field("Version:", device, CL_DEVICE_VERSION);
    return EXIT_SUCCESS;
}
