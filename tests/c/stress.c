/* Hard ways to use the library. The first argument names one, and the second is its number. */
#define _GNU_SOURCE
#include <opencl_target.h>

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static pthread_barrier_t start;

static void *race(void *number) {
    char mine[32];
    cl_device_id device, again;
    snprintf(mine, sizeof mine, "absent %ld;", (long)number);
    pthread_barrier_wait(&start);
    opencl_target_env(NULL, &device);
    CHECK(device != NULL);
    for (int i = 0; i < 200; i++) {
        CHECK(opencl_target_find("type=any", NULL, &again) == CL_SUCCESS && again == device);
        CHECK(opencl_target_last_error()[0] == '\0');
        CHECK(opencl_target_find(mine, NULL, NULL) == CL_DEVICE_NOT_FOUND);
        CHECK(strstr(opencl_target_last_error(), mine) != NULL);
    }
    return NULL;
}

static void threads(long count) {
    pthread_t all[count];
    pthread_barrier_init(&start, NULL, (unsigned)count);
    for (long i = 0; i < count; i++) {
        CHECK(pthread_create(&all[i], NULL, race, (void *)i) == 0);
    }
    for (long i = 0; i < count; i++) {
        pthread_join(all[i], NULL);
    }
}

/* Five calls a round, with targets that never repeat. */
static void rounds(long first, long end) {
    for (long i = first; i < end; i++) {
        char target[64];
        cl_device_id device;
        opencl_target_env(NULL, &device);
        CHECK(device != NULL);
        snprintf(target, sizeof target, "absent %09ld", i);
        opencl_target_str(NULL, &device, target);
        CHECK(device == NULL);
        snprintf(target, sizeof target, "units=%09ld|type=any", i);
        CHECK(opencl_target_find(target, NULL, &device) == CL_SUCCESS);
        CHECK(opencl_target_find("tpye=gpu", NULL, NULL) == CL_INVALID_VALUE);
        CHECK(opencl_target_last_error()[0] != '\0');
    }
}

static void repeat(long calls) {
    rounds(0, 200);
    size_t before = mallinfo2().uordblks;
    rounds(200, calls / 5);
    CHECK(mallinfo2().uordblks <= before + 1024);
}

static void at_exit(void) {
    CHECK(strstr(opencl_target_last_error(), "from main") != NULL);
    rounds(0, 2);
    puts("at exit");
}

static void huge_targets(long megabytes) {
    size_t size = (size_t)megabytes << 20;
    char *target = calloc(size + 1, 1);
    memset(target, 'a', size);
    /* No room for even one copy, and no time for anything but a linear search. */
    CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){size + size / 4, size + size / 4}) == 0);
    CHECK(setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10}) == 0);
    CHECK(opencl_target_find(target, NULL, NULL) == CL_DEVICE_NOT_FOUND);
    CHECK(strlen(opencl_target_last_error()) < 4096);
    memcpy(target, "name=", 5);
    CHECK(opencl_target_find(target, NULL, NULL) == CL_INVALID_VALUE);
    CHECK(strstr(opencl_target_last_error(), "4096") != NULL);
}

static void *keep_selecting(void *unused) {
    for (;;) {
        opencl_target_str(NULL, NULL, "type=gpu");
    }
    return unused;
}

static void forks(long count) {
    pthread_t other;
    CHECK(clGetPlatformIDs(0, NULL, &(cl_uint){0}) == CL_SUCCESS);
    CHECK(pthread_create(&other, NULL, keep_selecting, NULL) == 0);
    for (long i = 0; i < count; i++) {
        int status;
        if (fork() == 0) {
            char line[256];
            cl_device_id device;
            alarm(20);
            opencl_target_str(NULL, &device, "name=H100");
            opencl_target_describe(device, line, sizeof line);
            _Exit(strstr(line, "H100") == NULL);
        }
        CHECK(wait(&status) > 0 && status == 0);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    long number = atol(argv[2]);
    if (strcmp(argv[1], "threads") == 0) {
        threads(number);
    } else if (strcmp(argv[1], "repeat") == 0) {
        repeat(number);
    } else if (strcmp(argv[1], "fork") == 0) {
        forks(number);
    } else if (strcmp(argv[1], "huge") == 0) {
        huge_targets(number);
    } else {
        CHECK(strcmp(argv[1], "atexit") == 0 && atexit(at_exit) == 0);
        opencl_target_find("from main", NULL, NULL);
    }
    puts("ok");
    return 0;
}
