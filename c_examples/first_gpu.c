/* Finds the best GPU, whichever platform it is on. */
#include <opencl_target.h>

int main(void) {
    cl_device_id device;
    if (opencl_target_find("type=gpu", NULL, &device) != CL_SUCCESS) {
        fprintf(stderr, "%s\n", opencl_target_last_error());
        return EXIT_FAILURE;
    }
    char line[256];
    opencl_target_describe(device, line, sizeof line);
    puts(line);
    return EXIT_SUCCESS;
}
