/* Shares with OpenGL where a driver can, and falls back to a plain context. Link with -lEGL. */
#include <opencl_target.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>

/* A real program has a window; any current context will do. */
static int start_opengl(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API)) {
        return 0;
    }
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    return context != EGL_NO_CONTEXT &&
           eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

int main(void) {
    if (!start_opengl()) {
        fputs("OpenGL did not start\n", stderr);
        return EXIT_FAILURE;
    }

    cl_device_id device;
    cl_context context = opencl_target_gl_context(NULL, &device, NULL);
    int is_shared = context != NULL;
    if (!is_shared) {
        fprintf(stderr, "%s\n", opencl_target_last_error());
        context = opencl_target_context(NULL, &device, NULL);
    }
    if (context == NULL) {
        fprintf(stderr, "%s\n", opencl_target_last_error());
        return EXIT_FAILURE;
    }

    char line[256];
    opencl_target_describe(device, line, sizeof line);
    printf("%s on %s\n", is_shared ? "sharing buffers" : "copying buffers", line);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
