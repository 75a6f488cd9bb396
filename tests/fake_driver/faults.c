/* How the fake driver logs its calls and misbehaves.
 *
 * FAKE_LOG       a file that gets a line for each call
 * FAKE_FAIL_NTH  fails the Nth call since the variable was set
 * FAKE_TWICE     also fails that call's retry
 * FAKE_HEALED    switches the description's faults off
 * FAKE_SAYS      the line that the action "say" prints
 * FAKE_SWITCH    the variable that the action "need-switch" looks in for FAKE_SWITCH_WORD
 */
#define _GNU_SOURCE
#include "machine.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

static const char *log_path;
static int is_armed_by_count;

__attribute__((constructor(101))) static void read_settings(void) {
    log_path = getenv("FAKE_LOG");
    /* The benchmarks must not pay for a getenv in every call. */
    is_armed_by_count = getenv("FAKE_FAIL_NTH") != NULL;
}

void log_line(const char *format, ...) {
    FILE *log = log_path ? fopen(log_path, "a") : NULL;
    if (log != NULL) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(log, format, arguments);
        va_end(arguments);
        fputc('\n', log);
        fclose(log);
    }
}

static void call_back_into_the_loader(void) {
    static int is_inside;
    cl_int (*list_platforms)(cl_uint, cl_platform_id *, cl_uint *);
    *(void **)&list_platforms = dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), "clGetPlatformIDs");
    if (!is_inside++) {
        cl_uint count = 0;
        list_platforms(0, NULL, &count);
        log_line("called-back %u", count);
    }
    is_inside--;
}

static void spin(long milliseconds) {
    for (clock_t start = clock(); clock() - start < milliseconds * (CLOCKS_PER_SEC / 1000);) {
    }
}

/* As a driver does that lets only one process have its board. */
static cl_int lock_device(void) {
    static int descriptor = -1;
    if (descriptor == -1) {
        descriptor = open(log_path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    }
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

/* As a driver does that offers a card only when a variable asks for it. */
static int is_switched_on(void) {
    const char *value = getenv(getenv("FAKE_SWITCH"));
    return value != NULL && strstr(value, getenv("FAKE_SWITCH_WORD")) != NULL;
}

static cl_int act(const struct fault *fault, struct object *object) {
    if (strcmp(fault->action, "fail") == 0) {
        return (cl_int)fault->argument;
    } else if (strcmp(fault->action, "fail-once") == 0) {
        object->has_just_failed = !object->has_just_failed;
        return object->has_just_failed ? (cl_int)fault->argument : CL_SUCCESS;
    } else if (strcmp(fault->action, "lock") == 0) {
        return lock_device();
    } else if (strcmp(fault->action, "spin") == 0) {
        spin(fault->argument);
    } else if (strcmp(fault->action, "crash") == 0) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    } else if (strcmp(fault->action, "exit") == 0) {
        exit((int)fault->argument);
    } else if (strcmp(fault->action, "stall") == 0) {
        log_line("process %d", getpid());
        usleep((useconds_t)fault->argument * 1000);
    } else if (strcmp(fault->action, "note") == 0) {
        log_line("note %ld %d", fault->argument, getpid());
    } else if (strcmp(fault->action, "print") == 0) {
        for (long i = 0; i < fault->argument; i++) {
            puts("echo driver \033[31mchatter");
        }
        fflush(stdout);
    } else if (strcmp(fault->action, "say") == 0) {
        puts(getenv("FAKE_SAYS"));
    } else if (strcmp(fault->action, "need-switch") == 0) {
        return is_switched_on() ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
    } else if (strcmp(fault->action, "fork") == 0) {
        pid_t helper = fork();
        if (helper == 0) {
            sleep(60);
            _exit(0);
        }
        log_line("process %d", helper);
    } else if (strcmp(fault->action, "spoil-env") == 0) {
        unsetenv("OCL_ICD_VENDORS");
    } else if (strcmp(fault->action, "callback") == 0) {
        call_back_into_the_loader();
    }
    return CL_SUCCESS;
}

static int applies(const struct fault *fault, const char *call) {
    return strcmp(fault->call, call) == 0 && getenv("FAKE_HEALED") == NULL;
}

cl_int enter(const char *call, struct object *object, cl_uint detail) {
    static long calls;
    static int fails_retry;
    log_line("%s 0x%x", call, detail);
    long failing = is_armed_by_count ? atol(getenv("FAKE_FAIL_NTH")) : 0;
    if ((failing > 0 && ++calls == failing) || fails_retry) {
        log_line("failed %s 0x%x", call, detail);
        fails_retry = !fails_retry && getenv("FAKE_TWICE") && strncmp(call, "clGet", 5) == 0;
        return CL_OUT_OF_RESOURCES;
    }
    char with_detail[64] = "";
    if (object->fault_count > 0) {
        snprintf(with_detail, sizeof with_detail, "%s/0x%x", call, detail);
    }
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < object->fault_count && status == CL_SUCCESS; i++) {
        if (applies(&object->faults[i], call) || applies(&object->faults[i], with_detail)) {
            status = act(&object->faults[i], object);
        }
    }
    return status;
}

int has_fault(const char *call, const struct object *object, const char *action) {
    for (int i = 0; i < object->fault_count; i++) {
        if (applies(&object->faults[i], call) && strcmp(object->faults[i].action, action) == 0) {
            return 1;
        }
    }
    return 0;
}
