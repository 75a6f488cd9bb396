/* Preloaded, it makes the loader ignore the variables named in IGNORED, as CUDA's loader ignores
 * OPENCL_LAYERS. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

char *getenv(const char *name) {
    char *(*real)(const char *);
    *(void **)&real = dlsym(RTLD_NEXT, "getenv");
    const char *ignored = real("IGNORED");
    return ignored != NULL && strstr(ignored, name) != NULL ? NULL : real(name);
}
