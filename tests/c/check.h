/* An assertion that NDEBUG cannot remove. */
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                          \
    do {                                                                                          \
        if (!(condition)) {                                                                       \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                       \
            _Exit(2);                                                                             \
        }                                                                                         \
    } while (0)
