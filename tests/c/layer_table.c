/* Initialises the layer as a loader would, and prints which entries of its table it hooks. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stddef.h>

#include "check.h"

#define ENTRY(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))

static const size_t discovery[] = {
    ENTRY(clGetPlatformIDs),
    ENTRY(clGetPlatformInfo),
    ENTRY(clGetDeviceIDs),
    ENTRY(clCreateContextFromType),
    ENTRY(clGetExtensionFunctionAddress),
    ENTRY(clGetGLContextInfoKHR),
    ENTRY(clGetExtensionFunctionAddressForPlatform),
};

int main(int argc, char **argv) {
    cl_uint version = 0, given = (cl_uint)atoi(argv[argc - 1]), entries = 0, hooks = 0, known = 0;
    CHECK(clGetLayerInfo(CL_LAYER_API_VERSION, sizeof version, &version, NULL) == CL_SUCCESS);
    CHECK(version == CL_LAYER_API_VERSION_100);
    CHECK(clGetLayerInfo(CL_LAYER_NAME, 2, &version, NULL) == CL_INVALID_VALUE);

    void **next = malloc(given * sizeof *next);
    for (cl_uint i = 0; i < given; i++) {
        next[i] = (void *)abort;
    }
    const cl_icd_dispatch *table;
    CHECK(clInitLayer(given, (cl_icd_dispatch *)next, &entries, &table) == CL_SUCCESS);
    CHECK(entries <= given);
    for (cl_uint i = 0; i < entries; i++) {
        hooks += ((void *const *)table)[i] != NULL;
    }
    for (size_t i = 0; i < sizeof discovery / sizeof *discovery; i++) {
        known += discovery[i] < entries && ((void *const *)table)[discovery[i]] != NULL;
    }
    printf("%u hooks, %u of them for discovery\n", hooks, known);
    free(next);
    return 0;
}
