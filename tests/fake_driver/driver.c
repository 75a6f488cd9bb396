/* An OpenCL driver for the tests, loaded by the real ICD loader. It is never shipped. */
#include "machine.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

enum { MOST_CONTEXT_DEVICES = 16 };

/* A context or a program. */
struct made {
    const cl_icd_dispatch *dispatch;
    void *dispatch_data;
    struct object *devices[MOST_CONTEXT_DEVICES];
    cl_uint device_count;
    int has_error;
};

static cl_int reply(const void *answer, size_t length, size_t room, void *value, size_t *size) {
    if (value != NULL && room < length) {
        return CL_INVALID_VALUE;
    }
    if (value != NULL && length > 0) {
        memcpy(value, answer, length);
    }
    if (size != NULL) {
        *size = length;
    }
    return CL_SUCCESS;
}

/* Every other time, a miscounting driver gives a count that its next answer belies. */
static size_t announced(const char *call, struct object *object, size_t count) {
    if (has_fault(call, object, "undercount") && object->size_questions++ % 2 == 0) {
        return (count + 1) / 2;
    }
    return has_fault(call, object, "overcount") ? count + 5 : count;
}

static cl_int answer_for(const char *call, struct object *object, cl_uint name, size_t room,
                         void *value, size_t *size) {
    cl_int status = enter(call, object, name);
    const struct answer *answer = find_answer(object, name);
    if (status != CL_SUCCESS) {
        return status;
    }
    if (name == CL_DEVICE_PLATFORM) {
        return reply(&object->platform, sizeof object->platform, room, value, size);
    }
    if (answer == NULL) {
        return CL_INVALID_VALUE;
    }
    if (answer->is_forbidden) {
        fprintf(stderr, "fake driver: 0x%x must not be asked\n", name);
        abort();
    }
    size_t length = value == NULL ? announced(call, object, answer->size) : answer->size;
    return reply(answer->bytes, length, room, value, size);
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room,
                                void *value, size_t *size) {
    return answer_for("clGetPlatformInfo", (struct object *)platform, name, room, value, size);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                              size_t *size) {
    return answer_for("clGetDeviceInfo", (struct object *)device, name, room, value, size);
}

/* CUDA_VISIBLE_DEVICES holds UUIDs, or else numbers, of which the tests use only single digits. */
static int is_named(const struct object *device, const char *visible) {
    char digit = '0';
    for (const struct object *at = device->platform->devices; at != device; at = at->next) {
        digit++;
    }
    return strchr(visible, '-') ? strstr(visible, device->cuda_name) != NULL
                                : strchr(visible, digit) != NULL;
}

static int is_offered(const struct object *device, cl_device_type types) {
    const char *visible = device->cuda_name[0] ? getenv("CUDA_VISIBLE_DEVICES") : NULL;
    if (visible != NULL && !is_named(device, visible)) {
        return 0;
    }
    if (types == CL_DEVICE_TYPE_ALL) {
        return !device->is_unlisted;
    }
    const struct answer *type = find_answer(device, CL_DEVICE_TYPE);
    cl_device_type bits = device == device->platform->devices ? CL_DEVICE_TYPE_DEFAULT : 0;
    return ((type ? bits | *(cl_device_type *)type->bytes : bits) & types) != 0;
}

static cl_int get_device_ids(cl_platform_id id, cl_device_type types, cl_uint room,
                             cl_device_id *devices, cl_uint *count) {
    struct object *platform = (struct object *)id;
    cl_int status = enter("clGetDeviceIDs", platform, (cl_uint)types);
    if (status != CL_SUCCESS) {
        return status;
    }
    if (types == CL_DEVICE_TYPE_CUSTOM && platform->version < 120) {
        abort();
    }
    cl_uint found = 0;
    for (struct object *device = platform->devices; device != NULL; device = device->next) {
        if (is_offered(device, types) && found++ < room && devices != NULL) {
            /* No sooner than cl_khr_icd 2.0 demands. */
            device->dispatch_data = platform->dispatch_data;
            devices[found - 1] = (cl_device_id)device;
        }
    }
    /* As on real drivers, the count is then left unwritten. */
    if (found == 0) {
        return CL_DEVICE_NOT_FOUND;
    }
    if (count != NULL) {
        *count = devices == NULL ? (cl_uint)announced("clGetDeviceIDs", platform, found) : found;
    }
    return CL_SUCCESS;
}

/* Logs the properties, and returns the value of the one asked for. */
static cl_context_properties property(const cl_context_properties *list, cl_context_properties name) {
    cl_context_properties value = 0;
    for (; list != NULL && list[0] != 0; list += 2) {
        log_line("property 0x%lx %p", (long)list[0], (void *)list[1]);
        value = list[0] == name ? list[1] : value;
    }
    return value;
}

static void *make(const char *what, struct made made, cl_int status, cl_int *status_out) {
    if (status_out != NULL) {
        *status_out = status;
    }
    if (status != CL_SUCCESS) {
        return NULL;
    }
    log_line("made %s", what);
    return memcpy(malloc(sizeof made), &made, sizeof made);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user_data, cl_int *status_out) {
    (void)notify, (void)user_data;
    struct object *first = (struct object *)devices[0];
    cl_int status = enter("clCreateContext", first, count);
    if (property(properties, CL_GL_CONTEXT_KHR) && !first->drives_gl && !first->accepts_gl) {
        status = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
    }
    struct made context = {first->dispatch, first->dispatch_data, .device_count = count};
    if (count > MOST_CONTEXT_DEVICES) {
        abort();
    }
    memcpy(context.devices, devices, count * sizeof *devices);
    return make("context", context, status, status_out);
}

static cl_context create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type types,
                                           void (*notify)(const char *, const void *, size_t, void *),
                                           void *user_data, cl_int *status_out) {
    cl_platform_id platform = (cl_platform_id)property(properties, CL_CONTEXT_PLATFORM);
    cl_device_id devices[MOST_CONTEXT_DEVICES];
    cl_uint count;
    cl_int status = get_device_ids(platform ? platform : (cl_platform_id)driver.next, types,
                                   MOST_CONTEXT_DEVICES, devices, &count);
    return status == CL_SUCCESS
               ? create_context(properties, count, devices, notify, user_data, status_out)
               : make("context", (struct made){0}, status, status_out);
}

static cl_int get_context_info(cl_context id, cl_context_info name, size_t room, void *value,
                               size_t *size) {
    struct made *context = (struct made *)id;
    cl_int status = enter("clGetContextInfo", context->devices[0], name);
    if (status != CL_SUCCESS || name != CL_CONTEXT_DEVICES) {
        return status != CL_SUCCESS ? status : CL_INVALID_VALUE;
    }
    return reply(context->devices, context->device_count * sizeof(void *), room, value, size);
}

static cl_int release_context(cl_context context) {
    log_line("released context");
    free(context);
    return CL_SUCCESS;
}

static cl_program create_program(cl_context context, cl_uint count, const char **sources,
                                 const size_t *lengths, cl_int *status_out) {
    (void)lengths;
    struct made program = *(struct made *)context;
    program.has_error = strstr(sources[0], "#error") != NULL;
    cl_int status = enter("clCreateProgramWithSource", program.devices[0], count);
    return make("program", program, status, status_out);
}

static cl_int build_program(cl_program id, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data) {
    (void)devices, (void)notify, (void)data;
    struct made *program = (struct made *)id;
    cl_int status = enter("clBuildProgram", program->devices[0], count);
    log_line("options %s", options ? options : "none");
    return status == CL_SUCCESS && program->has_error ? CL_BUILD_PROGRAM_FAILURE : status;
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size) {
    (void)program;
    return answer_for("clGetProgramBuildInfo", (struct object *)device, name, room, value, size);
}

static cl_int release_program(cl_program program) {
    log_line("released program");
    free(program);
    return CL_SUCCESS;
}

static cl_int get_gl_context_info(const cl_context_properties *properties, cl_gl_context_info name,
                                  size_t room, void *value, size_t *size) {
    struct object *platform = (struct object *)property(properties, CL_CONTEXT_PLATFORM);
    struct object *named[MOST_CONTEXT_DEVICES];
    size_t count = 0;
    int has_extension = 0;
    for (struct object *device = platform->devices; device != NULL; device = device->next) {
        has_extension |= device->shares_gl;
        if (device->drives_gl || (name == CL_DEVICES_FOR_GL_CONTEXT_KHR && device->accepts_gl)) {
            named[count++] = device;
        }
    }
    /* As rusticl and Clover do. */
    if (!has_extension) {
        raise(SIGSEGV);
    }
    cl_int status = enter("clGetGLContextInfoKHR", platform, name);
    return status != CL_SUCCESS ? status : reply(named, count * sizeof *named, room, value, size);
}

static cl_int keep_device(cl_device_id device) {
    return enter("clRetainDevice", (struct object *)device, 0);
}

static cl_int get_platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    cl_int status = enter("clIcdGetPlatformIDsKHR", &driver, 0);
    cl_uint found = 0;
    for (struct object *platform = driver.next; platform != NULL; platform = platform->next) {
        if (found++ < room && platforms != NULL) {
            platforms[found - 1] = (cl_platform_id)platform;
        }
    }
    if (count != NULL) {
        *count = found;
    }
    return status == CL_SUCCESS && found == 0 ? CL_PLATFORM_NOT_FOUND_KHR : status;
}

static void *get_function(cl_platform_id platform, const char *name);

static cl_int set_dispatch_data(cl_platform_id id, void *data) {
    struct object *platform = (struct object *)id;
    platform->dispatch_data = data;
    log_line("dispatch data set");
    return CL_SUCCESS;
}

static void *get_address(const char *name) {
    if (driver.is_icd2 && strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") == 0) {
        return (void *)get_function;
    }
    if (driver.is_icd2 && strcmp(name, "clIcdSetPlatformDispatchDataKHR") == 0) {
        return (void *)set_dispatch_data;
    }
    if (driver.only_exports && strcmp(name, "clIcdGetPlatformIDsKHR") == 0) {
        return NULL;
    }
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0  ? (void *)get_platform_ids
           : strcmp(name, "clGetPlatformInfo") == 0     ? (void *)get_platform_info
           : strcmp(name, "clGetGLContextInfoKHR") == 0 ? (void *)get_gl_context_info
                                                        : NULL;
}

static void *get_address_for_platform(cl_platform_id platform, const char *name) {
    (void)platform;
    return get_address(name);
}

EXPORT void *clGetExtensionFunctionAddress(const char *name) { return get_address(name); }

EXPORT cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    return get_platform_ids(room, platforms, count);
}

/* The entries of OpenCL 1.2 stay NULL, as on a real old driver. */
#define OLD_FUNCTIONS(ENTRY)                                                                      \
    ENTRY(clGetPlatformIDs, get_platform_ids)                                                     \
    ENTRY(clGetPlatformInfo, get_platform_info)                                                   \
    ENTRY(clGetDeviceIDs, get_device_ids)                                                         \
    ENTRY(clGetDeviceInfo, get_device_info)                                                       \
    ENTRY(clCreateContext, create_context)                                                        \
    ENTRY(clCreateContextFromType, create_context_from_type)                                      \
    ENTRY(clGetContextInfo, get_context_info)                                                     \
    ENTRY(clReleaseContext, release_context)                                                      \
    ENTRY(clCreateProgramWithSource, create_program)                                              \
    ENTRY(clBuildProgram, build_program)                                                          \
    ENTRY(clGetProgramBuildInfo, get_build_info)                                                  \
    ENTRY(clReleaseProgram, release_program)                                                      \
    ENTRY(clGetExtensionFunctionAddress, get_address)                                             \
    ENTRY(clGetGLContextInfoKHR, get_gl_context_info)
#define IN_TABLE(entry, function) .entry = function,
#define BY_NAME(entry, function) strcmp(name, #entry) == 0 ? (void *)function:

/* Read-only, as rusticl's is. */
static const cl_icd_dispatch old_table = {OLD_FUNCTIONS(IN_TABLE)};

static void *get_function(cl_platform_id platform, const char *name) {
    (void)platform;
    return OLD_FUNCTIONS(BY_NAME) NULL;
}

/* A cl_khr_icd 2.0 driver's table needs to hold nothing but the tags. */
static const cl_icd_dispatch tagged_table = {
    .clGetPlatformIDs = (void *)0x4F50454E434C3331,
    .clUnloadCompiler = (void *)0x4F50454E434C3331,
};

/* On the heap, as NVIDIA's is. */
static cl_icd_dispatch *new_table;

__attribute__((constructor)) static void start(void) {
    new_table = memcpy(malloc(sizeof old_table), &old_table, sizeof old_table);
    new_table->clRetainDevice = new_table->clReleaseDevice = keep_device;
    new_table->clGetExtensionFunctionAddressForPlatform = get_address_for_platform;

    read_machine();
    for (struct object *platform = driver.next; platform != NULL; platform = platform->next) {
        platform->dispatch = driver.is_icd2            ? &tagged_table
                             : platform->version < 120 ? &old_table
                                                       : new_table;
        for (struct object *device = platform->devices; device != NULL; device = device->next) {
            device->dispatch = platform->dispatch;
        }
    }
    const struct answer *name = driver.next ? find_answer(driver.next, CL_PLATFORM_NAME) : NULL;
    log_line("loaded %.*s", name ? (int)name->size : 0, name ? (char *)name->bytes : "");
    enter("load", &driver, 0);
}
