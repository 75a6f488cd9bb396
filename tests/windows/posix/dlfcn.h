/* The POSIX functions that the fake driver calls and mingw lacks. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <windows.h>

enum { RTLD_LAZY };

typedef struct {
    char dli_fname[MAX_PATH];
} Dl_info;

static inline int dladdr(const void *address, Dl_info *library) {
    HMODULE module;
    return GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address, &module) &&
           GetModuleFileNameA(module, library->dli_fname, MAX_PATH);
}

/* The fake driver opens only the loader. */
#define dlopen(name, flags) LoadLibraryA("OpenCL.dll")
#define dlsym(library, name) (void *)GetProcAddress(library, name)
#define unsetenv(name) SetEnvironmentVariableA(name, NULL)
/* On Windows, raising a signal only exits. */
#define raise(signal) RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL)

static inline int not_on_windows(const char *function) {
    fprintf(stderr, "fake driver: Windows has no %s\n", function);
    abort();
}

#define fork() not_on_windows("fork")
#define pid_t int
