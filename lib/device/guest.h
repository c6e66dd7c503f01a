/* Keeps the program's own state safe from drivers.
 *
 * A driver's compiler installs signal handlers, its threads inherit the floating-point traps of the
 * thread that starts them, and some drivers run kernels on the calling thread. So every call into a
 * driver runs with the default floating-point environment, and the calls that start a driver or its
 * compiler also have the rest of the process's state put back after them. */
#ifndef DEVICE_GUEST_H
#define DEVICE_GUEST_H

#include <fenv.h>
#include <signal.h>
#include <stdbool.h>

/* ---- The floating-point environment: cheap enough for every call ------------------------ */

typedef struct {
    bool replaced;       /* `saved` holds the program's environment, and the default is in force */
    unsigned sse_status; /* otherwise, on x86-64: the register to put back */
    fenv_t saved;
} float_state;

void guest_save_floats(float_state *state);
void guest_restore_floats(const float_state *state);

/* The value of a call into a driver, made with the default floating-point environment. */
#define DRIVER_CALL(call)                        \
    __extension__({                              \
        float_state program_floats;              \
        guest_save_floats(&program_floats);      \
        __typeof__(call) driver_result = (call); \
        guest_restore_floats(&program_floats);   \
        driver_result;                           \
    })

/* ---- Everything: for starting MPI or a driver, and for builds --------------------------- */

typedef struct {
    float_state floats;
    sigset_t mask;
    stack_t alternate_stack;
} guest_state;

/* These may nest, and threads may overlap. Between them, the signals that the program catches are
 * blocked: they wait until its handlers are back, and threads started meanwhile never take them. */
void guest_enter(guest_state *state);
void guest_leave(const guest_state *state);

#endif
