#include "device/process_state.h"

#include <assert.h>
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <fpu_control.h>
#include <xmmintrin.h>
#endif

#include "base/numbers.h"

/* ---- Floating point --------------------------------------------------------------------- */

/* Setting an environment that the C library itself gave does not fail. */
static void replace_floats(float_state *state)
{
    state->replaced = fegetenv(&state->saved) == 0;
    if (state->replaced)
        (void)fesetenv(FE_DFL_ENV);
}

/* On x86-64, saving the whole environment takes a measurable share of a launch. Most programs keep
 * the default modes, and then a driver can change only the one register of the SSE unit. */
void float_state_save(float_state *state)
{
#ifdef __x86_64__
    enum { SSE_FLAGS = 0x3f, SSE_DEFAULT = 0x1f80 };
    fpu_control_t x87_modes;
    _FPU_GETCW(x87_modes);
    state->sse_status = _mm_getcsr();
    state->replaced = false;
    if (x87_modes == _FPU_DEFAULT && (state->sse_status | SSE_FLAGS) == (SSE_DEFAULT | SSE_FLAGS))
        return;
#endif
    replace_floats(state);
}

void float_state_restore(const float_state *state)
{
    if (state->replaced)
        (void)fesetenv(&state->saved);
#ifdef __x86_64__
    else if (_mm_getcsr() != state->sse_status)
        _mm_setcsr(state->sse_status);
#endif
}

/* ---- What all threads share ------------------------------------------------------------- */

/* CUDA's loader cuts the first of these short in place, and PoCL sets the second, which would keep
 * hwloc's plugins from the program and from every process that it starts. */
static const char *const variable_names[] = {"OCL_ICD_FILENAMES", "HWLOC_PLUGINS_PATH"};

/* Only the outermost pair of calls, over all threads, saves and restores this. An inner one might
 * find a driver's handlers installed, and take them for the program's. */
static struct {
    pthread_mutex_t lock;
    int depth; /* saves that have not been restored yet */
    struct sigaction actions[NSIG];
    sigset_t caught; /* the signals that the program has handlers for, except faults */
    char *locale;
    struct {
        bool was_set;
        char *value; /* NULL if it was not set, or there was no memory for a copy */
    } variables[COUNT_OF(variable_names)];
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* These must not be blocked: a blocked fault does not wait, but ends the process. */
static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP || number == SIGSYS || number == SIGABRT;
}

/* MPI libraries and their transports catch faults in order to print a backtrace. */
static bool belongs_to_mpi(const struct sigaction *action)
{
    static const char *const libraries[] = {"/libopen-pal", "/libmpi", "/libucs"};
    Dl_info owner;
    if (!dladdr((void *)action->sa_handler, &owner) || !owner.dli_fname)
        return false;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (strstr(owner.dli_fname, libraries[i]))
            return true;
    return false;
}

/* Two kinds of new handler stay, and only on a signal that the program has left alone: MPI's, and a
 * driver's for SIGFPE. OpenCL lets a kernel divide an integer by zero, and a driver for CPUs needs
 * that handler to step over the instruction. */
static bool may_stay(int number, const struct sigaction *before, const struct sigaction *now)
{
    bool unused = before->sa_handler == SIG_DFL;
    if (number == SIGFPE)
        return unused || belongs_to_mpi(before);
    return unused && belongs_to_mpi(now);
}

static void save_process(void)
{
    (void)sigemptyset(&process.caught);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction *action = &process.actions[number];
        if (sigaction(number, NULL, action) == 0 && !is_fault(number) &&
            action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN)
            (void)sigaddset(&process.caught, number);
    }
    const char *locale = setlocale(LC_ALL, NULL);
    process.locale = locale ? strdup(locale) : NULL;
    for (size_t v = 0; v < COUNT_OF(variable_names); v++) {
        const char *value = getenv(variable_names[v]);
        process.variables[v].was_set = value;
        process.variables[v].value = value ? strdup(value) : NULL;
    }
}

/* Only what has changed is set, as setting any of it is unsafe while other threads read it. What
 * cannot be put back stays as the driver left it. */
static void restore_process(void)
{
    for (int number = 1; number < NSIG; number++) {
        const struct sigaction *before = &process.actions[number];
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 && now.sa_handler != before->sa_handler &&
            !may_stay(number, before, &now))
            (void)sigaction(number, before, NULL);
    }
    const char *locale = setlocale(LC_ALL, NULL);
    if (process.locale && locale && strcmp(locale, process.locale) != 0)
        (void)setlocale(LC_ALL, process.locale);
    free(process.locale);
    for (size_t v = 0; v < COUNT_OF(variable_names); v++) {
        char *before = process.variables[v].value;
        const char *now = getenv(variable_names[v]);
        if (now && !process.variables[v].was_set)
            (void)unsetenv(variable_names[v]);
        if (before && (!now || strcmp(now, before) != 0))
            (void)setenv(variable_names[v], before, 1);
        free(before);
    }
}

void process_state_save(process_state *state)
{
    (void)pthread_mutex_lock(&process.lock);
    if (process.depth++ == 0)
        save_process();
    (void)pthread_sigmask(SIG_BLOCK, &process.caught, &state->mask);
    (void)pthread_mutex_unlock(&process.lock);
    if (sigaltstack(NULL, &state->alternate_stack) != 0)
        state->alternate_stack = (stack_t){.ss_flags = SS_DISABLE};
    replace_floats(&state->floats);
}

void process_state_restore(const process_state *state)
{
    float_state_restore(&state->floats);
    (void)sigaltstack(&state->alternate_stack, NULL);
    (void)pthread_mutex_lock(&process.lock);
    assert(process.depth > 0);
    if (--process.depth == 0)
        restore_process();
    (void)pthread_mutex_unlock(&process.lock);
    (void)pthread_sigmask(SIG_SETMASK, &state->mask, NULL);
}
