/* A user's own layer. It says that it was loaded, or with BREAK_LOADER makes the loader fail. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>

static cl_icd_dispatch table;

static cl_int fail(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    (void)room, (void)platforms, (void)count;
    return CL_OUT_OF_HOST_MEMORY;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
    if (name != CL_LAYER_API_VERSION || (value != NULL && room < sizeof(cl_uint))) {
        return CL_INVALID_VALUE;
    }
    if (value != NULL) {
        *(cl_uint *)value = CL_LAYER_API_VERSION_100;
    }
    if (size != NULL) {
        *size = sizeof(cl_uint);
    }
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *next, cl_uint *entries_out,
                   const cl_icd_dispatch **table_out) {
    (void)entries, (void)next;
    if (getenv("BREAK_LOADER") != NULL) {
        table.clGetPlatformIDs = fail;
    } else {
        puts("other layer");
    }
    *entries_out = 1;
    *table_out = &table;
    return CL_SUCCESS;
}
