/* Opens its devices and marks each with a lock on a file of its name, for as many milliseconds as
 * its argument says. It notes in the file "shared" if another process has one of them. */
#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id devices[16];
    cl_uint count;
    if (argc != 2 || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 16, devices, &count) != CL_SUCCESS) {
        puts("no device");
        return 1;
    }
    /* A process closes its descriptors in no set order, so the lock has this long to follow the
     * claim of one that was killed. */
    enum { PATIENCE_MS = 20 };
    for (cl_uint i = 0; i < count; i++) {
        char name[64];
        clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL);
        int file = open(name, O_CREAT | O_RDONLY, 0666), tries = 0;
        while (flock(file, LOCK_EX | LOCK_NB) != 0 && tries++ < PATIENCE_MS) {
            usleep(1000);
        }
        if (tries > PATIENCE_MS) {
            close(open("shared", O_CREAT | O_WRONLY, 0666));
        }
        puts(name);
    }
    fflush(stdout);
    usleep((useconds_t)atol(argv[1]) * 1000);
    return 0;
}
