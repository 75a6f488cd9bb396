/* A 1.2 call crashes on an older driver, whatever version the header has. Two ways to be safe. */
#include <opencl_target.h>

int main(void) {
    char line[256];
    cl_device_id device;

    /* Ask for a device that is new enough. */
    if (opencl_target_find("opencl>=1.2", NULL, &device) == CL_SUCCESS) {
        opencl_target_describe(device, line, sizeof line);
        printf("new enough: %s\n", line);
    }

    /* Or take the user's device, and guard the call. */
    if (opencl_target_find(NULL, NULL, &device) != CL_SUCCESS) {
        fprintf(stderr, "%s\n", opencl_target_last_error());
        return EXIT_FAILURE;
    }
    opencl_target_describe(device, line, sizeof line);
    if (opencl_target_device_version(device) >= 120) {
        clRetainDevice(device);
        printf("retained: %s\n", line);
        clReleaseDevice(device);
    } else {
        printf("too old to retain: %s\n", line);
    }
    return EXIT_SUCCESS;
}
