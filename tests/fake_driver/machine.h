/* The machine that the fake driver plays. tests/support/fake.rs writes its description. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

enum { MOST_ANSWERS = 32, MOST_FAULTS = 8 };

struct answer {
    cl_uint name;
    size_t size;
    unsigned char *bytes;
    /* A careful caller never asks this, so asking ends the process. */
    int is_forbidden;
};

struct fault {
    char call[48], action[16];
    long argument;
};

/* A platform or a device. */
struct object {
    const cl_icd_dispatch *dispatch;
    /* A cl_khr_icd 2.0 loader's own table. */
    void *dispatch_data;
    struct answer answers[MOST_ANSWERS];
    struct fault faults[MOST_FAULTS];
    int answer_count, fault_count;
    /* For "fail-once": whether the last call failed. */
    int has_just_failed;
    /* A platform's first device, and the next platform or device. */
    struct object *platform, *devices, *next;
    int version, size_questions;
    int is_icd2, only_exports, is_unlisted, shares_gl, drives_gl, accepts_gl;
    char cuda_name[48];
};

/* Holds the faults of the whole driver; `next` is its first platform. */
extern struct object driver;

void read_machine(void);
const struct answer *find_answer(const struct object *object, cl_uint name);

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Logs a call and acts out its faults. Returns the code that it must fail with, or 0. */
cl_int enter(const char *call, struct object *object, cl_uint detail);
int has_fault(const char *call, const struct object *object, const char *action);
