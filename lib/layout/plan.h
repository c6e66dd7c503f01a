/* One rank's share of the transfers that give every device the ranges that it wants. */
#ifndef LAYOUT_PLAN_H
#define LAYOUT_PLAN_H

#include "layout/cuts.h"

typedef struct {
    int peer;        /* the other rank */
    int device;      /* this rank's, counted from its first */
    range elements;  /* global indices in the source */
    uint64_t target; /* for an arrival, its position among all that the device wants */
    uint64_t order;  /* its position, in elements, in the stream to or from the peer */
} piece;

typedef struct {
    piece *items;
    size_t count, capacity;
} piece_list;

typedef struct {
    piece_list sent, received; /* sorted by peer once the plan is finished */
    piece_list kept;           /* what a device wants of its own part */
    uint64_t peers, longest;   /* the most streams in one direction, and the longest stream */
    uint64_t total;            /* the elements in the busier direction */
} transfer_plan;

enum { MOST_WANTED = 4 };

typedef struct {
    const uint64_t *cuts;      /* of the source */
    const uint64_t *rank_cuts; /* which devices each rank drives */
    int devices, ranks, rank;
    /* Fills in the ranges that a device wants; the others are empty already. */
    void (*wants)(const void *subject, int device, range wanted[MOST_WANTED]);
    const void *subject;
} transfer_request;

/* Takes O(devices) time. Call plan_free after a failure too. */
skl_status plan_transfer(const transfer_request *request, transfer_plan *plan);

/* For `wants`, with the target's cuts as the subject. */
void wants_own_part(const void *cuts, int device, range wanted[MOST_WANTED]);

/* To make a plan by hand. Both sides add the pieces of one stream in the same order. */
skl_status plan_add(piece_list *list, piece added);
void plan_finish(transfer_plan *plan);
void plan_free(transfer_plan *plan);

#endif
