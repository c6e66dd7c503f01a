/* A preloaded library that stands between libskelter and the system. It makes libskelter's
 * allocations, OpenCL calls and file operations fail on request, and ends the process with a
 * failure if any memory, descriptor or OpenCL object of libskelter's is alive at exit. */
#ifndef FAULTS_SHIM_H
#define FAULTS_SHIM_H

#include <stdbool.h>
#include <stdint.h>

/* Programs find these with dlsym, as "shim". */
typedef struct {
    /* Until disarm, fails one call: the first whose call stack has not yet had its turn. A stack
     * that recurs gets several turns, so that a loop also fails in a later round. */
    void (*arm)(void);

    /* Returns the name of the function that failed, or NULL. */
    const char *(*disarm)(void);

    /* Gives every call stack its turns again. */
    void (*forget)(void);
} shim_controls;

/* The rest is for the shim's own files. */

/* Whether a return address lies in libskelter. */
bool is_library(const void *caller);
bool must_fail(const char *function, const void *caller);
void *next_function(const char *name);

void ledger_add(uintptr_t handle, const char *function, const void *caller);
void ledger_remove(uintptr_t handle);

#define CALLER __builtin_return_address(0)

/* Declares `real`, the function that the shim hides. */
#define FIND_REAL(name)            \
    static __typeof__(name) *real; \
    if (!real)                     \
    *(void **)&real = next_function(#name)

#endif
