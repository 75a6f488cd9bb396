/* A whole process that makes one call. */
#include <opencl_target.h>

int main(int argc, char **argv) {
    cl_device_id device;
    opencl_target_str(NULL, &device, argv[argc - 1]);
    return device == NULL;
}
