#include "layout/plan.h"

#include <stdlib.h>

void wants_own_part(const void *cuts, int device, range wanted[MOST_WANTED])
{
    wanted[0] = cuts_part(cuts, device);
}

skl_status plan_add(piece_list *list, piece added)
{
    if (range_is_empty(added.elements))
        return SKL_OK;
    TRY(RESERVE(list->items, list->count, list->capacity));
    added.order = list->count;
    list->items[list->count++] = added;
    return SKL_OK;
}

static int by_peer_then_order(const void *left, const void *right)
{
    const piece *a = left, *b = right;
    return a->peer != b->peer ? (a->peer > b->peer) - (a->peer < b->peer)
                              : (a->order > b->order) - (a->order < b->order);
}

static void make_streams(piece_list *list, transfer_plan *plan)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, by_peer_then_order);
    uint64_t peers = 0, position = 0, total = 0;
    for (size_t i = 0; i < list->count; i++) {
        piece *next = &list->items[i];
        bool starts_stream = i == 0 || next[-1].peer != next->peer;
        peers += starts_stream;
        next->order = starts_stream ? 0 : position;
        position = next->order + range_count(next->elements);
        total += range_count(next->elements);
        plan->longest = most(plan->longest, position);
    }
    plan->peers = most(plan->peers, peers);
    plan->total = most(plan->total, total);
}

void plan_finish(transfer_plan *plan)
{
    make_streams(&plan->sent, plan);
    make_streams(&plan->received, plan);
}

void plan_free(transfer_plan *plan)
{
    free(plan->sent.items);
    free(plan->received.items);
    free(plan->kept.items);
    *plan = (transfer_plan){0};
}

static int rank_of(const transfer_request *request, int device)
{
    return cuts_owner(request->rank_cuts, request->ranks, (uint64_t)device);
}

static skl_status plan_range(const transfer_request *request, int taker, range wanted,
                             uint64_t target, transfer_plan *plan)
{
    range own = cuts_part(request->rank_cuts, request->rank);
    int first = (int)own.first, giver;
    bool takes = taker >= first && taker < (int)own.end;
    range held = {request->cuts[own.first], request->cuts[own.end]}, elements;
    range rest = takes ? wanted : range_overlap(wanted, held);

    while (cuts_next_piece(request->cuts, request->devices, &rest, &giver, &elements)) {
        if (giver != taker && range_covers(held, elements))
            TRY(plan_add(&plan->sent,
                         (piece){rank_of(request, taker), giver - first, elements, 0, 0}));
        if (takes)
            TRY(plan_add(giver == taker ? &plan->kept : &plan->received,
                         (piece){rank_of(request, giver), taker - first, elements,
                                 target + (elements.first - wanted.first), 0}));
    }
    return SKL_OK;
}

skl_status plan_transfer(const transfer_request *request, transfer_plan *plan)
{
    *plan = (transfer_plan){0};
    for (int taker = 0; taker < request->devices; taker++) {
        range wanted[MOST_WANTED] = {{0}};
        request->wants(request->subject, taker, wanted);
        uint64_t target = 0;
        for (int i = 0; i < MOST_WANTED; target += range_count(wanted[i++]))
            TRY(plan_range(request, taker, wanted[i], target, plan));
    }
    plan_finish(plan);
    return SKL_OK;
}
