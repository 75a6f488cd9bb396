/* Opens and closes the library, named by the argument, while threads that used it live on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>

#include "check.h"

enum { ROUNDS = 50 };

static int (*find)(const char *, void *, void *);
static pthread_barrier_t used, all_closed;

static void *use(void *unused) {
    CHECK(find("type=any", NULL, NULL) == 0 && find("absent", NULL, NULL) == -1);
    pthread_barrier_wait(&used);
    pthread_barrier_wait(&all_closed);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[ROUNDS];
    pthread_barrier_init(&used, NULL, 2);
    pthread_barrier_init(&all_closed, NULL, ROUNDS + 1);
    for (int i = 0; i < ROUNDS; i++) {
        void *library = dlopen(argv[argc - 1], RTLD_NOW);
        CHECK(library != NULL);
        *(void **)&find = dlsym(library, "opencl_target_find");
        CHECK(pthread_create(&threads[i], NULL, use, NULL) == 0);
        pthread_barrier_wait(&used);
        CHECK(dlclose(library) == 0);
    }
    pthread_barrier_wait(&all_closed);
    for (int i = 0; i < ROUNDS; i++) {
        pthread_join(threads[i], NULL);
    }
    puts("ok");
    return 0;
}
