/* It is linked into tests, or preloaded under a program. */
#include "profiling.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t collectives_seen;
bool was_sent_to[MAX_RANKS];

__attribute__((destructor)) static void print_count(void)
{
    if (getenv("SKELTER_TEST_PRINT_COLLECTIVES") && collectives_seen > 0)
        (void)fprintf(stderr, "collectives: %llu\n", (unsigned long long)collectives_seen);
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define COUNTED(name, parameters, arguments) \
    int name parameters                      \
    {                                        \
        collectives_seen++;                  \
        return P##name arguments;            \
    }
#define REDUCTION(name)                                                                  \
    COUNTED(name, (const void *a, void *b, int c, MPI_Datatype d, MPI_Op e, MPI_Comm f), \
            (a, b, c, d, e, f))
#define SPREAD(a, b, c, d) const void *a, const int *b, const int *c, MPI_Datatype d
#define GATHERED(a, b, c, d) void *a, const int *b, const int *c, MPI_Datatype d

REDUCTION(MPI_Allreduce)
REDUCTION(MPI_Exscan)
COUNTED(MPI_Barrier, (MPI_Comm a), (a))
COUNTED(MPI_Bcast, (void *a, int b, MPI_Datatype c, int d, MPI_Comm e), (a, b, c, d, e))
COUNTED(MPI_Allgather,
        (const void *a, int b, MPI_Datatype c, void *d, int e, MPI_Datatype f, MPI_Comm g),
        (a, b, c, d, e, f, g))
COUNTED(MPI_Allgatherv, (const void *a, int b, MPI_Datatype c, GATHERED(d, e, f, g), MPI_Comm h),
        (a, b, c, d, e, f, g, h))
COUNTED(MPI_Alltoallv, (SPREAD(a, b, c, d), GATHERED(e, f, g, h), MPI_Comm i),
        (a, b, c, d, e, f, g, h, i))
COUNTED(MPI_Ialltoallv, (SPREAD(a, b, c, d), GATHERED(e, f, g, h), MPI_Comm i, MPI_Request *j),
        (a, b, c, d, e, f, g, h, i, j))

int MPI_Isend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    was_sent_to[rank % MAX_RANKS] = true;
    return PMPI_Isend(data, count, type, rank, tag, comm, request);
}
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
