/* A C program that starts MPI itself, and gives each half of its ranks a context. */
#include <skelter.h>
#include <stdio.h>

int main(void)
{
    int rank;
    MPI_Comm half;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);

    skl_context *context;
    skl_function *sum;
    skl_vector *x;
    double own[] = {rank, 10}, total;
    skl_init(half, NULL, &context);
    skl_operator_create(context, "double sum(double x, double y) { return x + y; }", "0", &sum);
    skl_vector_wrap(context, "double", own, 2, &x);
    skl_reduce(sum, x, NULL, sizeof total, &total);
    skl_finalize(context);

    if (rank == 0)
        printf("%g\n", total);
    MPI_Comm_free(&half);
    return MPI_Finalize();
}
