/* What libskelter has taken and not given back. Every free in the process looks here, so there is
 * no lock. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim.h"

enum { SET_BITS = 14, SETS = 1 << SET_BITS, WAYS = 16 };

static _Atomic uintptr_t handles[SETS][WAYS];
static struct {
    const char *function;
    const void *caller;
} origins[SETS][WAYS];

static size_t set_of(uintptr_t handle)
{
    return (size_t)(handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SET_BITS));
}

/* Returns the way that held `from`, or WAYS. */
static size_t replace(size_t set, uintptr_t from, uintptr_t to)
{
    for (size_t way = 0; way < WAYS; way++) {
        uintptr_t expected = from;
        if (handles[set][way] == from &&
            atomic_compare_exchange_strong(&handles[set][way], &expected, to))
            return way;
    }
    return WAYS;
}

void ledger_add(uintptr_t handle, const char *function, const void *caller)
{
    if (!handle || !is_library(caller))
        return;
    size_t set = set_of(handle);
    size_t way = replace(set, 0, handle);
    if (way == WAYS)
        abort();
    origins[set][way].function = function;
    origins[set][way].caller = caller;
}

void ledger_remove(uintptr_t handle)
{
    if (handle)
        replace(set_of(handle), handle, 0);
}

/* addr2line turns the offsets into lines. */
__attribute__((destructor)) static void report_leaks(void)
{
    size_t leaks = 0;
    for (size_t set = 0; set < SETS; set++)
        for (size_t way = 0; way < WAYS; way++) {
            Dl_info object;
            const char *caller = handles[set][way] ? origins[set][way].caller : NULL;
            if (caller && leaks++ < 20 && dladdr(caller, &object))
                (void)fprintf(stderr, "leaked: %s at %s+%#tx\n", origins[set][way].function,
                              object.dli_fname, caller - (char *)object.dli_fbase - 1);
        }
    if (leaks) {
        (void)fflush(NULL);
        _exit(EXIT_FAILURE);
    }
}
