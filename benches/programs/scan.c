/* A whole process that does one plain scan. It fails only if "" finds no device. */
#include "plain_scan.h"

int main(int argc, char **argv) {
    const char *text = argc > 1 ? argv[1] : "";
    cl_platform_id platform;
    return plain_scan(text, &platform) == NULL && text[0] == '\0';
}
