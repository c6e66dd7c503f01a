/* A program that leaves MPI and errors to the library. Its argument says what goes wrong. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "skelter.h"

static skl_context *context;

static void finalize(void)
{
    skl_finalize(context);
}

/* Tells its process number, and then exchanges until it is killed. */
static void exchange_for_ever(skl_vector *x)
{
    printf("%d\n", (int)getpid());
    (void)fflush(stdout);
    for (;;) {
        skl_vector_distribute(x, SKL_SINGLE);
        skl_vector_distribute(x, SKL_BLOCK);
    }
}

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "";
    int finalizes_at_exit = strcmp(fault, "hook") == 0;
    skl_function *add = NULL;
    skl_vector *x = NULL;
    uint32_t sum = 0;

    if (finalizes_at_exit && atexit(finalize) != 0)
        return 2;

    /* A context that ends must leave MPI running for the next. */
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_finalize(context);
    skl_init(MPI_COMM_WORLD, strcmp(fault, "option") == 0 ? "colour=red" : NULL, &context);

    int rank = skl_rank(context);
    skl_operator_create(context, "uint add(uint x, uint y) { return x + y; }", "0", &add);
    skl_vector_create(context, strcmp(fault, "type") == 0 ? "nonsense" : "uint", 100, &x);
    skl_map(add, x, SKL_ARGS(skl_real(strcmp(fault, "number") == 0 && rank == 1 ? 0.5 : 3)), x);
    if (strcmp(fault, "race") == 0) {
        skl_function *race = NULL;
        skl_function_create(context, "__kernel void race(__global uint *x) { ++*x; }", &race);
        skl_launch(race, x, SKL_ARGS(skl_own(x)));
    }
    if (strcmp(fault, "endless") == 0)
        exchange_for_ever(x);
    if (strcmp(fault, "handle") == 0)
        skl_vector_release(NULL);
    if (strcmp(fault, "exit") == 0 && rank == 1)
        return 3;
    skl_reduce(add, x, NULL, sizeof sum, &sum);
    if (rank == 0)
        printf("%u\n", sum);
    if (!finalizes_at_exit)
        finalize();
    return 0;
}
