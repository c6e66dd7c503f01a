/* A program that leaves MPI and errors to the library. Its argument says what goes wrong. */
#include <stdio.h>
#include <string.h>

#include "skelter.h"

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "";
    skl_context *context = NULL;
    skl_function *add = NULL;
    skl_vector *x = NULL;
    uint32_t sum = 0;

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
    if (strcmp(fault, "handle") == 0)
        skl_vector_release(NULL);
    if (strcmp(fault, "exit") == 0 && rank == 1)
        return 3;
    skl_reduce(add, x, NULL, sizeof sum, &sum);
    if (rank == 0)
        printf("%u\n", sum);
    skl_finalize(context);
    return 0;
}
