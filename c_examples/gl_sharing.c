/* A kernel writes an OpenGL buffer, and OpenGL reads it back. Where no driver shares with OpenGL,
 * the numbers are copied instead. Link with -lGL -lX11. */
#define CL_TARGET_OPENCL_VERSION 120
#include <opencl_target.h>

#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <GL/glx.h>

enum { LENGTH = 256, SIZE = LENGTH * sizeof(cl_int) };

static const char *source = "kernel void square(global int *out) {\n"
                            "    int i = get_global_id(0);\n"
                            "    out[i] = i * i;\n"
                            "}\n";

static void stop_if(int has_failed, const char *reason) {
    if (has_failed) {
        fprintf(stderr, "%s\n", reason);
        exit(EXIT_FAILURE);
    }
}

static void check(cl_int status) {
    stop_if(status != CL_SUCCESS, opencl_target_error_name(status));
}

/* The window is never shown; any current context will do. */
static void start_opengl(void) {
    Display *display = XOpenDisplay(NULL);
    stop_if(display == NULL, "there is no X display");
    int wanted[] = {GLX_RGBA, GLX_DOUBLEBUFFER, None};
    XVisualInfo *visual = glXChooseVisual(display, DefaultScreen(display), wanted);
    stop_if(visual == NULL, "the display offers no OpenGL");
    Window root = DefaultRootWindow(display);
    XSetWindowAttributes look = {.colormap = XCreateColormap(display, root, visual->visual, AllocNone)};
    Window window = XCreateWindow(display, root, 0, 0, 1, 1, 0, visual->depth, InputOutput,
                                  visual->visual, CWColormap | CWBorderPixel, &look);
    GLXContext gl = glXCreateContext(display, visual, NULL, True);
    stop_if(gl == NULL || !glXMakeCurrent(display, window, gl), "OpenGL did not start");
    XFree(visual);
}

int main(int argc, char **argv) {
    const char *target = argc > 1 ? argv[1] : NULL;
    start_opengl();
    GLuint gl_buffer;
    glGenBuffers(1, &gl_buffer);
    glBindBuffer(GL_ARRAY_BUFFER, gl_buffer);
    glBufferData(GL_ARRAY_BUFFER, SIZE, NULL, GL_DYNAMIC_DRAW);
    glFinish();

    cl_device_id device;
    cl_context context = opencl_target_gl_context(target, &device, NULL);
    int is_shared = context != NULL;
    if (!is_shared) {
        fprintf(stderr, "%s\n", opencl_target_last_error());
        context = opencl_target_context(target, &device, NULL);
    }
    stop_if(context == NULL, opencl_target_last_error());
    cl_program program = opencl_target_build(context, source, NULL, NULL);
    stop_if(program == NULL, opencl_target_last_error());

    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    cl_kernel kernel = clCreateKernel(program, "square", &status);
    check(status);
    cl_mem buffer = is_shared ? clCreateFromGLBuffer(context, CL_MEM_WRITE_ONLY, gl_buffer, &status)
                              : clCreateBuffer(context, CL_MEM_WRITE_ONLY, SIZE, NULL, &status);
    check(status);
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));

    size_t length = LENGTH;
    if (is_shared) {
        check(clEnqueueAcquireGLObjects(queue, 1, &buffer, 0, NULL, NULL));
    }
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &length, NULL, 0, NULL, NULL));
    if (is_shared) {
        check(clEnqueueReleaseGLObjects(queue, 1, &buffer, 0, NULL, NULL));
        check(clFinish(queue));
    } else {
        cl_int copy[LENGTH];
        check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, copy, 0, NULL, NULL));
        glBufferSubData(GL_ARRAY_BUFFER, 0, SIZE, copy);
    }

    cl_int squares[LENGTH] = {0};
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, SIZE, squares);
    for (int i = 0; i < LENGTH; i++) {
        stop_if(squares[i] != i * i, "OpenGL read a wrong number");
    }
    char line[256];
    opencl_target_describe(device, line, sizeof line);
    printf("OpenGL read %d squares, %s %s\n", LENGTH, is_shared ? "shared by" : "copied from", line);

    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseProgram(program);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
