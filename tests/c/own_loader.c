/* A program that is not linked with a loader. With an argument it opens that one, as clew's users
 * do, and checks that the library's handles belong to it. */
#define _GNU_SOURCE
#define clGetPlatformIDs declared_clGetPlatformIDs
#include <opencl_target.h>
#undef clGetPlatformIDs

#include <dlfcn.h>

#include "check.h"

/* Some such programs keep each function in an exported variable of the function's own name. */
cl_int (*clGetPlatformIDs)(cl_uint, cl_platform_id *, cl_uint *);

int main(int argc, char **argv) {
    cl_platform_id platform, listed;
    cl_device_id device;
    void *loader = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    CHECK(argc == 1 || loader != NULL);
    opencl_target_str(&platform, &device, "");
    cl_int status = opencl_target_find("type=any", NULL, NULL);
    printf("%s %s\n", opencl_target_error_name(status), device ? "found" : "none");
    fputs(opencl_target_last_error(), stderr);
    if (loader != NULL) {
        *(void **)&clGetPlatformIDs = dlsym(loader, "clGetPlatformIDs");
        CHECK(clGetPlatformIDs(1, &listed, NULL) == CL_SUCCESS && listed == platform);
        /* The library keeps it open. */
        CHECK(dlclose(loader) == 0 && opencl_target_device_version(device) != 0);
    }
    return 0;
}
