/* NULL and short outputs, on a machine with ten GPUs. */
#include <opencl_target.h>

#include "check.h"

int main(void) {
    char cuda[] = "CUDA";
    cl_platform_id platform = NULL;
    cl_device_id device = NULL, devices[3] = {0};
    cl_uint count = 0;

    opencl_target_str(NULL, NULL, cuda);
    opencl_target_env(NULL, NULL);
    opencl_target_str(&platform, NULL, cuda);
    opencl_target_env(NULL, &device);
    CHECK(platform != NULL && device != NULL);
    CHECK(opencl_target_find(cuda, NULL, NULL) == CL_SUCCESS);

    CHECK(opencl_target_find_all(cuda, 0, NULL, NULL) == CL_SUCCESS);
    CHECK(opencl_target_find_all(cuda, 0, NULL, &count) == CL_SUCCESS && count == 10);
    CHECK(opencl_target_find_all(cuda, 2, devices, &count) == CL_SUCCESS && count == 10);
    CHECK(devices[0] == device && devices[1] != NULL && devices[2] == NULL);
    CHECK(opencl_target_find_all(cuda, 0, devices, &count) == CL_INVALID_VALUE && count == 0);
    CHECK(opencl_target_find_all("type=cpu", 2, devices, NULL) == CL_DEVICE_NOT_FOUND);
    CHECK(devices[0] == NULL && devices[1] == NULL);

    /* The message is still alive while it is read as a target. */
    CHECK(opencl_target_find("nothing", NULL, NULL) == CL_DEVICE_NOT_FOUND);
    CHECK(opencl_target_find(opencl_target_last_error(), NULL, NULL) != CL_SUCCESS);

    char line[4] = "xxx";
    CHECK(opencl_target_describe(NULL, line, sizeof line) == 0 && line[0] == '\0');
    CHECK(opencl_target_describe(device, NULL, 100) > 20);
    CHECK(opencl_target_device_version(NULL) == 0);

    cl_int status;
    cl_context context = opencl_target_context(cuda, NULL, NULL);
    CHECK(context != NULL);
    CHECK(opencl_target_build(NULL, "", NULL, &status) == NULL && status == CL_INVALID_VALUE);
    CHECK(strcmp(opencl_target_last_error(), "context is NULL") == 0);
    CHECK(opencl_target_build(context, NULL, NULL, NULL) == NULL);
    CHECK(strcmp(opencl_target_last_error(), "source is NULL") == 0);
    CHECK(opencl_target_gl_context(cuda, NULL, NULL) == NULL);
    clReleaseContext(context);

#define NAMES(code) (strcmp(opencl_target_error_name(code), #code) == 0)
    CHECK(NAMES(CL_SUCCESS) && NAMES(CL_DEVICE_NOT_FOUND) && NAMES(CL_INVALID_SPEC_ID));
    CHECK(strcmp(opencl_target_error_name(-1001), "CL_PLATFORM_NOT_FOUND_KHR") == 0);
    CHECK(strcmp(opencl_target_error_name(12345), "unknown OpenCL error") == 0);
    puts("ok");
    return 0;
}
