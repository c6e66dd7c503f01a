/* Moves pieces of a storage between devices, as a plan says. */
#ifndef VECTOR_TRANSFER_H
#define VECTOR_TRANSFER_H

#include "context/entry.h"
#include "layout/plan.h"
#include "vector/storage.h"

typedef struct {
    storage *from; /* in blocks or single */
    transfer_plan plan;
    /* Where a device puts the first element that it wants. */
    place (*target)(void *subject, int local);
    /* Optional, as for an exchange. */
    skl_status (*meanwhile)(void *subject);
    void *subject;
} transfer;

/* Local. Fills in the plan. */
skl_status transfer_plan_for(transfer *job, void (*wants)(const void *, int, range *),
                             const void *subject);

/* Collective. Agrees first, but not afterwards, and frees the plan. */
void transfer_run(entry *call, transfer *job);

/* Collective. `to` is a copy, and each device has its part of these cuts; gives it the others. */
void transfer_spread(entry *call, storage *to, const uint64_t *cuts);

/* Collective. Calls `take` on every rank for all of a storage in blocks, in order, a chunk at a
 * time. The chunk's memory stays as it is for transfers that `take` queues. */
void transfer_pass_round(entry *call, const storage *from,
                         skl_status (*take)(void *subject, const char *data, uint64_t count),
                         void *subject);

/* The most elements that such a chunk has. */
uint64_t transfer_round_count(const skl_context *context, size_t size, uint64_t length);

#endif
