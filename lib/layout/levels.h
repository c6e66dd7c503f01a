/* Plans for merging, which combines the devices' copies of a vector so that each device ends up
 * with one block of the result, and for spreading, which turns blocks into whole copies again. MPI
 * would call these a reduce-scatter and an all-gather. Block n belongs to device n. Every device
 * has a buffer for the whole vector, so all offsets are global indices.
 *
 * Both work on two levels, so that the network carries one vector for each node, and not one for
 * each device. A node is here a run of consecutive devices on one machine: the operator need not
 * commute, so only consecutive copies may be combined early.
 *
 * Each node has one delegate for every block. For a block of one of the node's own devices, that
 * device is the delegate. The other blocks, called foreign, are shared evenly among its devices.
 *
 *     merging:    WITHIN_NODES    each device sends each block to its node's delegate for it
 *                 BETWEEN_NODES   each delegate sends its node's result to the block's device
 *     spreading:  the same streams backwards, BETWEEN_NODES first
 *
 * Each function fills in a plan that has only `own` set. */
#ifndef LAYOUT_LEVELS_H
#define LAYOUT_LEVELS_H

#include "layout/plan.h"

typedef enum { WITHIN_NODES, BETWEEN_NODES } level;

typedef struct {
    const struct cuts *nodes;  /* of the devices' numbers */
    const struct cuts *blocks; /* of the vector */
    level level;
    /* NULL for merging. For spreading, the part that each device has from the start. A device is
     * never sent any of that part. */
    const struct cuts *held;
} level_request;

skl_status plan_level(const level_request *request, plan *made);

/* A first step for spreading very uneven parts: each device gets what it lacks of its even part.
 * Otherwise a device that holds most of the vector would send it many times, while others idle. */
skl_status plan_even_out(const struct cuts *held, plan *made);

/* For a job of two devices: each sends the other its whole copy. That is as many bytes as merging
 * and spreading take, in one step. */
skl_status plan_swap(uint64_t length, plan *made);

#endif
