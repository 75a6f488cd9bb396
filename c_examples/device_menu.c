/* A device menu that saves the user's choice in the file named by the argument, and shows itself
 * again only when that device is gone. */
#include <opencl_target.h>

enum { MOST_DEVICES = 64, LINE = 256 };

static cl_device_id restore(const char *path) {
    char target[LINE] = "";
    cl_device_id device = NULL;
    FILE *file = fopen(path, "r");
    if (file != NULL) {
        /* An empty target would select the best device, which the user did not choose. */
        if (fgets(target, sizeof target, file) != NULL &&
            opencl_target_find(target, NULL, &device) != CL_SUCCESS) {
            fputs("the saved device is gone\n", stderr);
        }
        fclose(file);
    }
    return device;
}

static cl_device_id ask(void) {
    cl_device_id devices[MOST_DEVICES];
    cl_uint count, choice;
    if (opencl_target_find_all("type=any", MOST_DEVICES, devices, &count) != CL_SUCCESS) {
        fprintf(stderr, "%s\n", opencl_target_last_error());
        return NULL;
    }
    count = count < MOST_DEVICES ? count : MOST_DEVICES;
    for (cl_uint i = 0; i < count; i++) {
        char line[LINE];
        opencl_target_describe(devices[i], line, sizeof line);
        printf("%u) %s\n", i + 1, line);
    }
    if (scanf("%u", &choice) != 1 || choice < 1 || choice > count) {
        fprintf(stderr, "expected a number from 1 to %u\n", count);
        return NULL;
    }
    return devices[choice - 1];
}

static int save(const char *path, cl_device_id device) {
    char target[LINE];
    FILE *file = opencl_target_identify(device, target, sizeof target) ? fopen(path, "w") : NULL;
    return file != NULL && (fputs(target, file) >= 0) & (fclose(file) == 0);
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "device.txt";
    cl_device_id device = restore(path);
    if (device == NULL) {
        device = ask();
        if (device == NULL) {
            return EXIT_FAILURE;
        }
        if (!save(path, device)) {
            fprintf(stderr, "could not save the choice in %s\n", path);
        }
    }
    char line[LINE];
    opencl_target_describe(device, line, sizeof line);
    printf("using %s\n", line);
    return EXIT_SUCCESS;
}
