/* A plan says who sends which elements to whom, as one rank sees it. It counts elements and not
 * bytes, so it serves vectors of any type. lib/exchange runs it.
 *
 * All that one device sends to one other device is a stream: a sequence of elements, numbered by
 * their positions from 0. Each end describes the stream as a list of pieces, which say where those
 * elements lie in that end's buffer. The two ends must list the same elements in the same order,
 * but neither knows the other's offsets. A rank's plan has only the streams that start or end on
 * its own devices. */
#ifndef LAYOUT_PLAN_H
#define LAYOUT_PLAN_H

#include "layout/cuts.h"

/* Consecutive elements of a stream, which are consecutive in the buffer too. */
typedef struct {
    int sender, receiver; /* devices, numbered over all ranks */
    uint64_t offset;      /* in the buffer at this end */
    uint64_t count;
    uint64_t position; /* in the stream; until the plan is finished, the order of adding */
} piece;

typedef struct {
    int sender, receiver;
    const piece *pieces;
    size_t piece_count;
    uint64_t length;
    bool repeats_previous; /* it has the same elements of the same buffer as the stream before it */
} stream;

/* What this rank's devices send, or what they receive. Streams are in the order of their senders,
 * and then of their receivers. Two ranks thus list the streams between them in the same order. */
typedef struct {
    piece *pieces;
    size_t piece_count, piece_capacity;
    stream *streams;
    size_t stream_count;
    uint64_t longest; /* the length of the longest stream */
} stream_list;

/* Elements that a device needs and already has. They are copied on the device, in no stream. */
typedef struct {
    int device;
    uint64_t from, to, count;
} self_copy;

typedef struct {
    range own; /* the numbers of this rank's devices */
    stream_list sent, received;
    self_copy *self_copies;
    size_t self_copy_count, self_copy_capacity;

    /* Whoever makes the plan sets these, alike on all ranks. They fix the size of a round. */
    uint64_t max_streams; /* no device of the job sends more streams, or receives more */
    uint64_t max_length;  /* no stream of the job is longer; 0 for unknown, unless is_collective */
    bool is_collective;   /* all ranks run it in step, so MPI can take a round in one collective */
    bool stays_in_nodes;  /* no stream crosses the network */
} plan;

/* A plan starts as (plan){.own = ...}. Call plan_free after a failure too. */

/* Adds `count` elements to a stream, from one offset at the sender to another at the receiver. An
 * end that is not this rank's is ignored, and so is its offset. */
skl_status plan_add(plan *to, int sender, uint64_t from, int receiver, uint64_t at, uint64_t count);

/* Joins the pieces into streams. Nothing may be added afterwards. */
skl_status plan_finish(plan *finished);
void plan_free(plan *freed);

/* Walks through a range of a stream's positions piece by piece. Each call removes from the start of
 * `rest` what lies in one piece, and describes it in `next`. False once `rest` is empty. */
bool stream_next_piece(const stream *of, range *rest, piece *next);

#endif
