/* Collectives on bytes, which count what they send and show on the timeline. */
#ifndef COMM_COLLECTIVE_H
#define COMM_COLLECTIVE_H

#include "comm/agreement.h"

/* The most bytes that one MPI call is given, since its counts are ints. */
enum { LARGEST_MESSAGE = 1 << 30 };

/* A buffer with a segment of bytes for each rank, as MPI_Alltoallv and MPI_Allgatherv take it.
 * counts and offsets have an entry for each rank. */
typedef struct {
    char *data;
    int *counts, *offsets;
} rank_segments;

void comm_all_to_all(comm *group, const rank_segments *sent, const rank_segments *received);

/* An all-gather in place: each rank has filled in its own segment, and gets all the others. */
void comm_all_gather_varying(comm *group, const rank_segments *all);

/* The same for segments of one size, in rank order. */
void comm_all_gather(comm *group, void *all, size_t bytes_each);

/* The data may be larger than LARGEST_MESSAGE. */
void comm_broadcast(comm *group, int root, void *data, size_t bytes);

/* In place, element by element: the sum over all ranks, or over the lower ones. */
void comm_sum(comm *group, uint64_t *values, int count);
void comm_sum_before(comm *group, uint64_t *values, int count);

void comm_barrier(comm *group);

#endif
