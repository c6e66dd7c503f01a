/* Plans that merge the devices' copies of a vector into blocks, and that spread blocks into copies
 * again. Every device has a buffer for the whole vector, so all offsets are global indices.
 *
 * They go by two levels, so that the network carries one vector for each node and not for each
 * device. A node is a run of consecutive devices on one machine. In each node, every block has one
 * delegate: its own device if that is in the node, and otherwise one of the node's devices, which
 * share the foreign blocks evenly.
 *
 *     merging:    WITHIN_NODES    each device sends each block to the block's delegate
 *                 BETWEEN_NODES   each delegate sends its node's result to the block's device
 *     spreading:  the same streams backwards, BETWEEN_NODES first
 *
 * All of these fill in a plan that has only `own` set. */
#ifndef LAYOUT_LEVELS_H
#define LAYOUT_LEVELS_H

#include "layout/plan.h"

typedef enum { WITHIN_NODES, BETWEEN_NODES } level;

typedef struct {
    const struct cuts *nodes;  /* of the devices' numbers */
    const struct cuts *blocks; /* of the vector */
    level level;
    /* NULL for merging. For spreading, what each device had at the start, which it is never sent.
     */
    const struct cuts *held;
} level_request;

skl_status plan_level(const level_request *request, plan *made);

/* Each device gets its even part, as far as it does not hold it. Spreading from there keeps every
 * link busy, where one device with most of the vector would have to send it many times. */
skl_status plan_scatter(const struct cuts *held, plan *made);

/* For a job of two devices: each sends the other its whole copy. That is as many bytes as merging
 * and spreading take, in one step. */
skl_status plan_swap(uint64_t length, plan *made);

#endif
