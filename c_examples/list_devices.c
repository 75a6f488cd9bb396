/* Lists every usable device, best first. */
#include <opencl_target.h>

int main(void) {
    cl_uint count;
    if (opencl_target_find_all("type=any", 0, NULL, &count) != CL_SUCCESS) {
        fprintf(stderr, "%s\n", opencl_target_last_error());
        return EXIT_FAILURE;
    }
    cl_device_id devices[count];
    opencl_target_find_all("type=any", count, devices, NULL);
    for (cl_uint i = 0; i < count; i++) {
        char line[256];
        opencl_target_describe(devices[i], line, sizeof line);
        puts(line);
    }
    return EXIT_SUCCESS;
}
