/* Calls the library as its arguments say, and prints a line for each result.
 * Each step is a verb and one argument; the argument NULL stands for a null pointer. */
#define _GNU_SOURCE
#include <opencl_target.h>

enum { MOST = 2048 };

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
/* Working out a position asks the drivers, which a test of their calls cannot have. */
static int is_quiet;

static void print_position(cl_device_id wanted) {
    static cl_platform_id platforms[MOST];
    static cl_device_id devices[MOST];
    cl_uint platform_count = 0;
    if (wanted == NULL || is_quiet) {
        fputs(wanted ? "found" : "none", stdout);
        return;
    }
    clGetPlatformIDs(MOST, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count; p++) {
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
        for (cl_uint d = 0; d < count; d++) {
            if (devices[d] == wanted) {
                printf("%u:%u", p, d);
                return;
            }
        }
    }
    fputs("unlisted", stdout);
}

static void print_selection(void) {
    cl_platform_id owner = platform;
    if (device != NULL && !is_quiet) {
        clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof owner, &owner, NULL);
    }
    if (owner != platform || (device == NULL) != (platform == NULL)) {
        fputs("wrong platform ", stdout);
    }
    print_position(device);
    putchar('\n');
}

static void print_status(cl_int status) {
    if (status != CL_SUCCESS) {
        printf("%s ", opencl_target_error_name(status));
    }
}

static void set_variable(const char *assignment) {
#ifdef _WIN32
    _putenv(assignment);
#else
    putenv(strdup(assignment));
#endif
}

static void find_all(const char *target) {
    static cl_device_id devices[MOST];
    cl_uint count = 77;
    print_status(opencl_target_find_all(target, MOST, devices, &count));
    printf("%u", count);
    for (cl_uint i = 0; i < count; i++) {
        putchar(' ');
        print_position(devices[i]);
    }
    putchar('\n');
}

static void release_context(void) {
    if (context != NULL) {
        clReleaseContext(context);
    }
    context = NULL;
}

static void make_context(cl_context (*make)(const char *, cl_device_id *, cl_int *), char *target) {
    cl_int status = 77;
    release_context();
    context = make(target, &device, &status);
    print_status(status);
    if ((context == NULL) != (status != CL_SUCCESS)) {
        fputs("wrong context ", stdout);
    }
    print_position(device);
    putchar('\n');
}

static void make_context_of_all(const char *target) {
    cl_device_id devices[16];
    cl_uint count;
    opencl_target_find_all(target, 16, devices, &count);
    context = clCreateContext(NULL, count, devices, NULL, NULL, NULL);
}

static void build(const char *source) {
    cl_int status = 77;
    cl_program program = opencl_target_build(context, source, getenv("BUILD_OPTIONS"), &status);
    print_status(status);
    puts(program ? "built" : "none");
    if (program != NULL) {
        clReleaseProgram(program);
    }
}

static void describe(size_t size) {
    char *line = size ? malloc(size) : NULL;
    size_t length = opencl_target_describe(device, line, size);
    printf("%lu %s\n", (unsigned long)length, line ? line : "");
    free(line);
}

static void identify_all(void) {
    static cl_device_id devices[MOST];
    cl_platform_id platforms[64];
    cl_uint platform_count = 0;
    clGetPlatformIDs(64, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count; p++) {
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
        for (cl_uint d = 0; d < count; d++) {
            char id[128];
            size_t length = opencl_target_identify(devices[d], id, sizeof id);
            int is_counted = length == strlen(id) && length == opencl_target_identify(devices[d], NULL, 0);
            printf("%u:%u %s\n", p, d, is_counted ? id : "miscounted");
        }
    }
}

/* For steps that a test adds by defining MORE_STEPS. */
static int more_steps(const char *verb, char *argument);
#ifndef MORE_STEPS
static int more_steps(const char *verb, char *argument) {
    (void)verb, (void)argument;
    return 0;
}
#endif

static void step(const char *verb, char *argument) {
#define ON(word) else if (strcmp(verb, word) == 0)
    if (strcmp(verb, "str") == 0 || strcmp(verb, "env") == 0 || strcmp(verb, "find") == 0) {
        /* Garbage, so that an output left unwritten shows. */
        platform = (cl_platform_id)&platform;
        device = (cl_device_id)&device;
    }
    if (more_steps(verb, argument)) {
    }
    ON("str") opencl_target_str(&platform, &device, argument), print_selection();
    ON("env") opencl_target_env(&platform, &device), print_selection();
    ON("find") print_status(opencl_target_find(argument, &platform, &device)), print_selection();
    ON("all") find_all(argument);
    ON("error") printf("[%s]\n", opencl_target_last_error());
    ON("describe") describe((size_t)atol(argument));
    ON("identify-all") identify_all();
    ON("version") printf("%u\n", opencl_target_device_version(device));
    ON("context") make_context(opencl_target_context, argument);
    ON("gl-context") make_context(opencl_target_gl_context, argument);
    ON("context-of-all") make_context_of_all(argument);
    ON("build") build(argument);
    ON("set") set_variable(argument);
    ON("say") fputs(argument, stdout);
    ON("quiet") is_quiet = 1;
    ON("start-loader") clGetPlatformIDs(0, NULL, &(cl_uint){0});
    else {
        fprintf(stderr, "no such step: %s\n", verb);
        exit(2);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i + 1 < argc; i += 2) {
        step(argv[i], strcmp(argv[i + 1], "NULL") == 0 ? NULL : argv[i + 1]);
    }
    release_context();
    return 0;
}
