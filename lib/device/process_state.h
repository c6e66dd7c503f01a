/* Saves and restores the parts of the process's state that OpenCL drivers and MPI change.
 *
 * A driver's compiler installs signal handlers, its threads inherit the floating-point traps of the
 * thread that starts them, and some drivers run kernels on the calling thread. A program that links
 * Skelter should notice none of that. So every call that makes a driver do work runs with the
 * default floating-point environment. The calls that start a driver or its compiler also have the
 * signal handlers, the locale and two environment variables put back after them. */
#ifndef DEVICE_PROCESS_STATE_H
#define DEVICE_PROCESS_STATE_H

#include <fenv.h>
#include <signal.h>
#include <stdbool.h>

/* ---- The floating-point environment: cheap enough for every call ------------------------ */

typedef struct {
    bool replaced;       /* `saved` holds the program's environment, and the default is in force */
    unsigned sse_status; /* otherwise, on x86-64: the register to put back */
    fenv_t saved;
} float_state;

/* Saves the calling thread's floating-point environment, and installs the default one. */
void float_state_save(float_state *state);
void float_state_restore(const float_state *state);

/* The value of a call into a driver, made with the default floating-point environment. */
#define DRIVER_CALL(call)                        \
    __extension__({                              \
        float_state program_floats;              \
        float_state_save(&program_floats);       \
        __typeof__(call) driver_result = (call); \
        float_state_restore(&program_floats);    \
        driver_result;                           \
    })

/* ---- Everything: for starting MPI or a driver, and for builds --------------------------- */

typedef struct {
    float_state floats;
    sigset_t mask;
    stack_t alternate_stack;
} process_state;

/* Pairs of these calls may nest, and several threads may be between them at once. In between, the
 * signals that the program catches are blocked. They then wait until the program's handlers are
 * back, and the threads that a driver starts inherit the mask and never receive them. */
void process_state_save(process_state *state);
void process_state_restore(const process_state *state);

#endif
