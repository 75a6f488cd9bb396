/* Reads the description that lies beside this copy of the driver, in <library>.machine. */
#define _GNU_SOURCE
#include "machine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct object driver;

static void require(int condition) {
    if (!condition) {
        fputs("fake driver: bad machine description\n", stderr);
        abort();
    }
}

static struct answer *new_answer(FILE *file, struct object *object) {
    require(object->answer_count < MOST_ANSWERS);
    struct answer *answer = &object->answers[object->answer_count++];
    require(fscanf(file, "%u", &answer->name) == 1);
    return answer;
}

static void read_property(FILE *file, const char *word, struct object *object) {
    if (strcmp(word, "answer") == 0) {
        struct answer *answer = new_answer(file, object);
        require(fscanf(file, "%zu", &answer->size) == 1 && fgetc(file) == ' ');
        answer->bytes = malloc(answer->size + 1);
        require(fread(answer->bytes, 1, answer->size, file) == answer->size);
    } else if (strcmp(word, "forbid") == 0) {
        new_answer(file, object)->is_forbidden = 1;
    } else if (strcmp(word, "fault") == 0) {
        require(object->fault_count < MOST_FAULTS);
        struct fault *fault = &object->faults[object->fault_count++];
        require(fscanf(file, "%47s %15s %ld", fault->call, fault->action, &fault->argument) == 3);
    } else if (strcmp(word, "cuda_name") == 0) {
        require(fscanf(file, "%47s", object->cuda_name) == 1);
    } else {
        int *flag = strcmp(word, "unlisted") == 0     ? &object->is_unlisted
                    : strcmp(word, "is_icd2") == 0    ? &object->is_icd2
                    : strcmp(word, "only_exports") == 0 ? &object->only_exports
                    : strcmp(word, "shares_gl") == 0  ? &object->shares_gl
                    : strcmp(word, "drives_gl") == 0  ? &object->drives_gl
                    : strcmp(word, "accepts_gl") == 0 ? &object->accepts_gl
                                                      : NULL;
        require(flag != NULL);
        *flag = 1;
    }
}

void read_machine(void) {
    Dl_info library;
    char path[4096], word[16];
    require(dladdr(&driver, &library));
    snprintf(path, sizeof path, "%s.machine", library.dli_fname);
    FILE *file = fopen(path, "rb");
    require(file != NULL);

    struct object *current = &driver, *platform = &driver;
    while (fscanf(file, "%15s", word) == 1) {
        if (strcmp(word, "platform") == 0) {
            current = platform = platform->next = calloc(1, sizeof *current);
            platform->platform = platform;
            require(fscanf(file, "%d", &platform->version) == 1);
        } else if (strcmp(word, "device") == 0) {
            struct object **link = current == platform ? &platform->devices : &current->next;
            current = *link = calloc(1, sizeof *current);
            current->platform = platform;
        } else {
            read_property(file, word, current);
        }
    }
    fclose(file);
}

const struct answer *find_answer(const struct object *object, cl_uint name) {
    for (int i = 0; i < object->answer_count; i++) {
        if (object->answers[i].name == name) {
            return &object->answers[i];
        }
    }
    return NULL;
}
