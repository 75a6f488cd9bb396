/* The released signatures. A change to any of them breaks programs, and fails to compile here. */
#include <opencl_target.h>

void opencl_target_str(cl_platform_id *, cl_device_id *, char *);
void opencl_target_env(cl_platform_id *, cl_device_id *);
cl_int opencl_target_find(const char *, cl_platform_id *, cl_device_id *);
cl_int opencl_target_find_all(const char *, cl_uint, cl_device_id *, cl_uint *);
const char *opencl_target_last_error(void);
const char *opencl_target_error_name(cl_int);
size_t opencl_target_describe(cl_device_id, char *, size_t);
cl_uint opencl_target_device_version(cl_device_id);
cl_context opencl_target_context(const char *, cl_device_id *, cl_int *);
cl_context opencl_target_gl_context(const char *, cl_device_id *, cl_int *);
cl_program opencl_target_build(cl_context, const char *, const char *, cl_int *);
size_t opencl_target_identify(cl_device_id, char *, size_t);
