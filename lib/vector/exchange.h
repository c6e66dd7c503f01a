/* The pipeline under everything that moves elements between devices. In each round, chunks are
 * downloaded to pinned memory, exchanged by one collective, and uploaded; a round's collective runs
 * while the devices work on the rounds before and after it. Within a node, large parcels are not
 * copied at all: they are downloaded to shared memory, and uploaded straight from there. */
#ifndef VECTOR_EXCHANGE_H
#define VECTOR_EXCHANGE_H

#include "context/entry.h"

typedef enum {
    ALL_TO_ALL, /* a parcel from each rank to each */
    GATHER,     /* one parcel from each rank, the same to all; it starts the sent data */
    WITHIN_RANK /* one parcel from this rank to itself, without MPI; it starts both */
} exchange_pattern;

/* It follows from numbers that all ranks know. */
typedef struct {
    uint64_t quota; /* the elements of each stream that travel in a round */
    uint64_t rounds;
    size_t
        shared_bytes; /* the most that a rank sends in a round; 0 if too few to be worth sharing */
} exchange_pace;

/* For rounds of equal size that fit in the chunk, or else have one element of each stream. */
exchange_pace exchange_pace_for(const skl_context *context, size_t size, uint64_t streams,
                                uint64_t longest);

typedef struct {
    exchange_pattern pattern;
    exchange_pace pace;
    void *job;
    /* Sets the counts that are not 0: for the last two patterns, only those received. */
    void (*count)(void *job, uint64_t round, int *sent, int *received);
    /* These queue transfers and kernels, and are skipped once this rank has failed. */
    skl_status (*pack)(void *job, uint64_t round, const parcels *sent);
    skl_status (*unpack)(void *job, uint64_t round, const char *const *arrived); /* by rank */
    /* Optional: queues work for the devices to do while the first round travels. */
    skl_status (*meanwhile)(void *job);
} exchange;

/* Local. Makes room for rounds of these many bytes. The ranks must then agree before running. */
skl_status exchange_reserve(skl_context *context, size_t sent, size_t received);

/* Collective, but for WITHIN_RANK. A rank that fails on the way still takes part to the end. */
void exchange_run(entry *call, const exchange *steps);

#endif
