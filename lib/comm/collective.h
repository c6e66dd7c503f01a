/* Collectives on bytes, which count what they send and show on the timeline. */
#ifndef COMM_COLLECTIVE_H
#define COMM_COLLECTIVE_H

#include "comm/comm.h"

/* The most that one MPI call is given. */
enum { LARGEST_MESSAGE = 1 << 30 };

/* Where each rank's bytes lie in a buffer: arrays with an entry a rank. */
typedef struct {
    char *data;
    int *counts, *offsets;
} parcels;

void comm_all_to_all(comm *group, const parcels *sent, const parcels *received);

/* Every rank has its own parcel in place, and gets all of them. */
void comm_gather_parcels(comm *group, const parcels *all);

/* The same for parcels of one size, in rank order. */
void comm_gather(comm *group, void *all, size_t bytes_each);

/* Of any size. */
void comm_broadcast(comm *group, int root, void *data, size_t bytes);

/* In place, element by element: the sum over all ranks, or over the lower ones. */
void comm_sum(comm *group, uint64_t *values, int count);
void comm_sum_before(comm *group, uint64_t *values, int count);

void comm_barrier(comm *group);

#endif
