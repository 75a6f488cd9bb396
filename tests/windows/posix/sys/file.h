/* No test on Windows locks a device. dlfcn.h, beside this folder, has the rest. */
#include <fcntl.h>

#define O_CLOEXEC O_NOINHERIT
#define flock(descriptor, operation) not_on_windows("flock")
