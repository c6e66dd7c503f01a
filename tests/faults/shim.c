/* Decides which call fails. */
#include "shim.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { STACKS = 1 << 14, FRAMES = 10, TURNS = 3 };

typedef struct {
    uintptr_t hash;
    int calls, turns_had;
} call_stack;

static uintptr_t library_start, library_end;
static call_stack stacks[STACKS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool armed;
static const char *failed;

static int note_library(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum && strstr(object->dlpi_name, "/libskelter.so"); i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            library_start = object->dlpi_addr + segment->p_vaddr;
            library_end = library_start + segment->p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void find_library(void)
{
    dl_iterate_phdr(note_library, NULL);
}

bool is_library(const void *caller)
{
    return (uintptr_t)caller >= library_start && (uintptr_t)caller < library_end;
}

void *next_function(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

static uintptr_t hash_of_stack(void)
{
    void *frames[FRAMES];
    uintptr_t hash = 1;
    int depth = backtrace(frames, FRAMES);
    for (int i = 0; i < depth; i++)
        if (is_library(frames[i]))
            hash = hash * 1000003 + (uintptr_t)frames[i];
    return hash;
}

static call_stack *find_stack(uintptr_t hash)
{
    for (size_t probe = 0; probe < STACKS; probe++) {
        call_stack *stack = &stacks[(hash + probe) % STACKS];
        if (!stack->hash)
            stack->hash = hash;
        if (stack->hash == hash)
            return stack;
    }
    abort();
}

bool must_fail(const char *function, const void *caller)
{
    if (!armed || !is_library(caller))
        return false;
    uintptr_t hash = hash_of_stack();
    pthread_mutex_lock(&lock);
    call_stack *stack = find_stack(hash);
    bool fails = armed && stack->calls++ == stack->turns_had && stack->turns_had < TURNS;
    if (fails) {
        stack->turns_had++;
        failed = function;
        armed = false;
    }
    pthread_mutex_unlock(&lock);
    return fails;
}

static void arm(void)
{
    for (size_t i = 0; i < STACKS; i++)
        stacks[i].calls = 0;
    armed = true;
}

static const char *disarm(void)
{
    const char *function = failed;
    armed = false;
    failed = NULL;
    return function;
}

static void forget(void)
{
    memset(stacks, 0, sizeof stacks);
}

const shim_controls shim = {arm, disarm, forget};
