/* A program with signal handlers, a locale and floating-point modes of its own, which checks after
 * each step that they are as it left them. The argument is "traps", "flags" (the default modes) or
 * "divide" (no handlers, and a kernel that divides an integer by zero). With a second argument the
 * program starts MPI itself. */
#include <fenv.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "skelter.h"

enum { TRAPS = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW, MASK = 027, LENGTH = 3 << 20 };

typedef struct {
    struct sigaction actions[NSIG];
    sigset_t blocked;
    stack_t stack;
    int traps, flags, rounding;
    char locale[256];
} snapshot;

static snapshot expected;
static int changes;
static volatile sig_atomic_t last_caught;

static void note_signal(int number)
{
    static const char message[] = "a fault reached the program's handler\n";
    if (number == SIGFPE || number == SIGSEGV)
        _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? 3 : 2);
    last_caught = number;
}

static snapshot take_snapshot(void)
{
    snapshot now = {
        .traps = fegetexcept(), .flags = fetestexcept(FE_ALL_EXCEPT), .rounding = fegetround()};
    for (int number = 1; number < NSIG; number++)
        (void)sigaction(number, NULL, &now.actions[number]);
    (void)pthread_sigmask(SIG_BLOCK, NULL, &now.blocked);
    (void)sigaltstack(NULL, &now.stack);
    (void)snprintf(now.locale, sizeof now.locale, "%s", setlocale(LC_ALL, NULL));
    return now;
}

static void expect(bool holds, const char *step, const char *what)
{
    if (!holds)
        printf("%s changed %s\n", step, what);
    changes += !holds;
}

static void compare(const char *step)
{
    snapshot now = take_snapshot();
    for (int number = 1; number < NSIG; number++) {
        expect(now.actions[number].sa_handler == expected.actions[number].sa_handler, step,
               strsignal(number));
        expect(sigismember(&now.blocked, number) == sigismember(&expected.blocked, number), step,
               "the signal mask");
    }
    expect(now.stack.ss_sp == expected.stack.ss_sp, step, "the alternate stack");
    expect(now.traps == expected.traps, step, "the traps");
    expect(now.flags == expected.flags, step, "the floating-point flags");
    expect(now.rounding == expected.rounding, step, "the rounding mode");
    expect(strcmp(now.locale, expected.locale) == 0, step, "the locale");
    expect(umask(MASK) == MASK, step, "the umask");
    expect(!getenv("HWLOC_PLUGINS_PATH"), step, "the environment");
}

/* Some signals are caught, one is ignored, one is blocked, and SIGTERM and SIGINT are left alone.
 */
static void set_own_state(bool traps)
{
    static char stack[1 << 15];
    const int caught[] = {SIGUSR1, SIGUSR2, SIGHUP,  SIGQUIT, SIGSEGV, SIGFPE,  SIGBUS,
                          SIGILL,  SIGABRT, SIGXCPU, SIGXFSZ, SIGTRAP, SIGCHLD, SIGSYS};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        (void)sigaction(caught[i], &action, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    sigset_t blocked;
    (void)sigemptyset(&blocked);
    (void)sigaddset(&blocked, SIGWINCH);
    (void)pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    (void)sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    (void)umask(MASK);
    (void)unsetenv("HWLOC_PLUGINS_PATH");
    (void)feclearexcept(FE_ALL_EXCEPT);
    (void)feraiseexcept(FE_UNDERFLOW);
    if (traps) {
        (void)fesetround(FE_UPWARD);
        (void)feenableexcept(TRAPS);
    }
    expected = take_snapshot();
}

/* The kernel divides by zero, and rounds: 1 + 2^-30 is 1 unless it rounds upward. The number in the
 * source is new at each run, so no cache has the kernel and the driver must compile it. */
static void compute(skl_context *context)
{
    char source[160];
    (void)snprintf(
        source, sizeof source,
        "float f(float x) { return isinf(%ld.0f / x) + (x + 1 + 0x1p-30f > 1 ? 8 : 0); }",
        (long)(time(NULL) % 10000 * 1000 + getpid() % 1000 + 1));
    skl_function *f = NULL;
    skl_vector *x = NULL;
    float *data = calloc(LENGTH, sizeof *data);
    if (!data)
        abort();
    skl_function_create(context, source, &f);
    compare("a build");
    skl_vector_create(context, "float", LENGTH, &x);
    skl_vector_write(x, 0, LENGTH, data);
    skl_map(f, x, NULL, x);
    compare("a launch");
    skl_vector_read(x, 0, LENGTH, data);
    compare("a kernel");
    expect(data[0] == 1 && data[LENGTH - 1] == 1, "the program's modes", "a kernel's result");
    free(data);
}

static void divide_by_zero(skl_context *context)
{
    skl_function *f = NULL;
    skl_vector *x = NULL;
    skl_function_create(context, "int f(int x, int y) { return (x + 7) / y; }", &f);
    skl_vector_create(context, "int", 3, &x);
    skl_zip(f, x, x, NULL, x);
    skl_wait(context);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    bool divides = strcmp(mode, "divide") == 0;
    if (argc > 2 && MPI_Init(NULL, NULL) != MPI_SUCCESS)
        return EXIT_FAILURE;
    if (!divides)
        set_own_state(strcmp(mode, "traps") == 0);

    skl_context *context = NULL;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    if (divides) {
        divide_by_zero(context);
        skl_finalize(context);
    } else {
        compare("skl_init");
        compute(context);
        skl_finalize(context);
        compare("skl_finalize");
        expect(raise(SIGUSR1) == 0 && last_caught == SIGUSR1, "the run", "what SIGUSR1 does");
    }
    (void)fedisableexcept(TRAPS);
    if (argc > 2 && MPI_Finalize() != MPI_SUCCESS)
        return EXIT_FAILURE;
    return changes == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
