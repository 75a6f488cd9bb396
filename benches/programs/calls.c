/* Times later calls within one process. The argument is a plain target that matches. */
#define _GNU_SOURCE
#include "plain_scan.h"

#include <opencl_target.h>
#include <time.h>

enum { ROUNDS = 41, LONGEST_QUERY = 4096 };

static const char *source = "kernel void put(global int *out) { *out = 42; }";
static char *target, text[LONGEST_QUERY + 1];
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static unsigned serial;

static void scan(void) { device = plain_scan(target, &platform); }
static void str(void) { opencl_target_str(&platform, &device, target); }
static void env(void) { opencl_target_env(&platform, &device); }
static void find(void) { opencl_target_find("type=gpu,memory>=1GB|type=any", NULL, NULL); }
static void find_by_rank(void) { opencl_target_find("type=any,index=rank", NULL, NULL); }
static void two_in_turn(void) { serial++ % 2 ? str() : find(); }
static void last_error(void) { opencl_target_last_error(); }
static void error_name(void) { opencl_target_error_name(-30); }
static void describe(void) { opencl_target_describe(device, text, 256); }
static void identify(void) { opencl_target_identify(device, text, 256); }
static void requirement(void) { opencl_target_find("has=compiler; $OPENCL_TARGET", NULL, NULL); }
static void device_version(void) { opencl_target_device_version(device); }
static void gl_context(void) { opencl_target_gl_context(target, NULL, NULL); }

static void find_all(void) {
    cl_device_id devices[1024];
    opencl_target_find_all("type=any", 1024, devices, NULL);
}

/* A query that the library has not seen, in which only the last alternative matches. */
static void new_query(int length) {
    int used = 0;
    while (used + 40 < length) {
        used += sprintf(text + used, "name=absent %08u|", serial);
    }
    sprintf(text + used, "units!=%u", 1000000 + serial++);
    opencl_target_find(text, NULL, NULL);
}
static void new_short_query(void) { new_query(0); }
static void new_400_byte_query(void) { new_query(400); }
static void new_longest_query(void) { new_query(LONGEST_QUERY); }

static void raw_context(void) {
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    clReleaseContext(clCreateContext(properties, 1, &device, NULL, NULL, NULL));
}
static void our_context(void) { clReleaseContext(opencl_target_context(target, NULL, NULL)); }

static void raw_build(void) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    clReleaseProgram(program);
}
static void our_build(void) { clReleaseProgram(opencl_target_build(context, source, NULL, NULL)); }

struct subject {
    const char *name;
    void (*call)(void);
};

static double nanoseconds_each(void (*call)(void), long count) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < count; i++) {
        call();
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / count;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Takes turns among the subjects, and prints each median beside the first's. */
static void compare(const struct subject *subjects, size_t count) {
    double times[count][ROUNDS];
    long calls[count];
    for (size_t s = 0; s < count; s++) {
        subjects[s].call();
        for (calls[s] = 1; nanoseconds_each(subjects[s].call, calls[s]) * calls[s] < 5e6;) {
            calls[s] *= 2;
        }
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t s = 0; s < count; s++) {
            times[s][round] = nanoseconds_each(subjects[s].call, calls[s]);
        }
    }
    for (size_t s = 0; s < count; s++) {
        qsort(times[s], ROUNDS, sizeof(double), by_value);
        double median = times[s][ROUNDS / 2];
        printf("  %-34s %12.0f ns %8.2fx\n", subjects[s].name, median, median / times[0][ROUNDS / 2]);
    }
}

#define SUBJECT(call) {#call, call}
#define COMPARE(...)                                                                              \
    do {                                                                                          \
        struct subject subjects[] = {__VA_ARGS__};                                                \
        compare(subjects, sizeof subjects / sizeof *subjects);                                    \
    } while (0)

int main(int argc, char **argv) {
    target = argv[argc - 1];
    setenv("OPENCL_TARGET", target, 1);
    scan();
    if (device == NULL) {
        return EXIT_FAILURE;
    }
    COMPARE(SUBJECT(scan), SUBJECT(str), SUBJECT(env), SUBJECT(find), SUBJECT(find_by_rank),
            SUBJECT(two_in_turn), SUBJECT(find_all), SUBJECT(last_error), SUBJECT(error_name),
            SUBJECT(requirement), SUBJECT(describe), SUBJECT(identify),
            SUBJECT(device_version), {"gl_context, with no GL", gl_context});
    COMPARE(SUBJECT(new_short_query), SUBJECT(new_400_byte_query), SUBJECT(new_longest_query));
    COMPARE(SUBJECT(raw_context), SUBJECT(our_context));
    context = opencl_target_context(target, NULL, NULL);
    COMPARE(SUBJECT(raw_build), SUBJECT(our_build));
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
