/* The probe, with steps that make real OpenGL contexts and put the GL query as a program would. */
#define MORE_STEPS
#include "probe.c"

#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <pthread.h>

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(2);
    }
}

static void start_egl(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    require(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API), "eglInitialize");
    EGLContext gl = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    require(gl && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl), "eglMakeCurrent");
    printf("%p %p\n", gl, display);
}

static void start_glx(void) {
    Display *display = XOpenDisplay(NULL);
    require(display != NULL, "XOpenDisplay");
    int count;
    GLXFBConfig *configs = glXChooseFBConfig(
        display, 0, (int[]){GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, None}, &count);
    require(count > 0, "glXChooseFBConfig");
    GLXPbuffer buffer = glXCreatePbuffer(
        display, configs[0], (int[]){GLX_PBUFFER_WIDTH, 8, GLX_PBUFFER_HEIGHT, 8, None});
    GLXContext gl = glXCreateNewContext(display, configs[0], GLX_RGBA_TYPE, NULL, True);
    require(gl && glXMakeContextCurrent(display, buffer, buffer, gl), "glXMakeContextCurrent");
    printf("%p %p\n", (void *)gl, (void *)display);
}

static void *share(void *target) {
    make_context(opencl_target_gl_context, target);
    return NULL;
}

static void count_gl_devices(void) {
    cl_platform_id first;
    clGetPlatformIDs(1, &first, NULL);
    clGetGLContextInfoKHR_fn query =
        (clGetGLContextInfoKHR_fn)clGetExtensionFunctionAddressForPlatform(first, "clGetGLContextInfoKHR");
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)first, 0};
    size_t driving = 77, all = 77;
    query(properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, 0, NULL, &driving);
    query(properties, CL_DEVICES_FOR_GL_CONTEXT_KHR, 0, NULL, &all);
    printf("%zu driving, %zu sharing\n", driving / sizeof device, all / sizeof device);
}

static int more_steps(const char *verb, char *argument) {
    pthread_t thread;
    if (strcmp(verb, "gl") == 0) {
        strcmp(argument, "egl") == 0 ? start_egl() : start_glx();
    }
    ON("gl-context-in-thread") pthread_create(&thread, NULL, share, argument), pthread_join(thread, NULL);
    ON("count-gl-devices") count_gl_devices();
    else return 0;
    return 1;
}
