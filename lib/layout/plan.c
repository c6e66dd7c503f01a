#include "layout/plan.h"

#include <assert.h>
#include <stdlib.h>

static bool is_own(const plan *of, int device)
{
    return (uint64_t)device >= of->own.first && (uint64_t)device < of->own.end;
}

static skl_status add_piece(stream_list *list, piece added)
{
    RETURN_IF_ERROR(RESERVE(list->pieces, list->piece_count, list->piece_capacity));
    added.position = list->piece_count;
    list->pieces[list->piece_count++] = added;
    return SKL_OK;
}

static skl_status add_self_copy(plan *to, self_copy added)
{
    RETURN_IF_ERROR(RESERVE(to->self_copies, to->self_copy_count, to->self_copy_capacity));
    to->self_copies[to->self_copy_count++] = added;
    return SKL_OK;
}

skl_status plan_add(plan *to, int sender, uint64_t from, int receiver, uint64_t at, uint64_t count)
{
    assert(!to->sent.streams && !to->received.streams); /* the plan is not finished */
    if (count == 0)
        return SKL_OK;
    if (sender == receiver)
        return is_own(to, sender) ? add_self_copy(to, (self_copy){sender, from, at, count})
                                  : SKL_OK;
    if (is_own(to, sender))
        RETURN_IF_ERROR(add_piece(&to->sent, (piece){sender, receiver, from, count, 0}));
    if (is_own(to, receiver))
        RETURN_IF_ERROR(add_piece(&to->received, (piece){sender, receiver, at, count, 0}));
    return SKL_OK;
}

static int in_stream_order(const void *left, const void *right)
{
    const piece *a = left, *b = right;
    if (a->sender != b->sender)
        return a->sender < b->sender ? -1 : 1;
    if (a->receiver != b->receiver)
        return a->receiver < b->receiver ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static bool have_same_elements(const stream *a, const stream *b)
{
    bool same = a->sender == b->sender && a->piece_count == b->piece_count;
    for (size_t i = 0; same && i < a->piece_count; i++)
        same =
            a->pieces[i].offset == b->pieces[i].offset && a->pieces[i].count == b->pieces[i].count;
    return same;
}

/* Sorts the pieces by sender and receiver, keeping the order in which they were added. Each run of
 * pieces between the same two devices is then a stream. */
static skl_status join_streams(stream_list *list)
{
    if (list->piece_count == 0)
        return SKL_OK;
    qsort(list->pieces, list->piece_count, sizeof *list->pieces, in_stream_order);
    RETURN_IF_ERROR(ALLOCATE(list->streams, list->piece_count));
    stream *last = NULL;
    for (piece *next = list->pieces; next != list->pieces + list->piece_count; next++) {
        if (!last || last->sender != next->sender || last->receiver != next->receiver) {
            last = &list->streams[list->stream_count++];
            *last = (stream){next->sender, next->receiver, .pieces = next};
        }
        next->position = last->length;
        last->length += next->count;
        last->piece_count++;
        list->longest = max_of(list->longest, last->length);
    }
    return SKL_OK;
}

skl_status plan_finish(plan *finished)
{
    RETURN_IF_ERROR(join_streams(&finished->sent));
    stream *sent = finished->sent.streams;
    for (size_t i = 1; i < finished->sent.stream_count; i++)
        sent[i].repeats_previous = have_same_elements(&sent[i - 1], &sent[i]);
    RETURN_IF_ERROR(join_streams(&finished->received));
    assert(finished->max_length == 0 ||
           max_of(finished->sent.longest, finished->received.longest) <= finished->max_length);
    return SKL_OK;
}

void plan_free(plan *freed)
{
    free(freed->sent.pieces);
    free(freed->sent.streams);
    free(freed->received.pieces);
    free(freed->received.streams);
    free(freed->self_copies);
    *freed = (plan){0};
}

bool stream_next_piece(const stream *of, range *rest, piece *next)
{
    if (range_is_empty(*rest))
        return false;
    assert(rest->end <= of->length);
    /* Bisection for the last piece that starts at the position or before it. */
    size_t low = 0, high = of->piece_count - 1;
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (of->pieces[middle].position <= rest->first)
            low = middle;
        else
            high = middle - 1;
    }
    *next = of->pieces[low];
    uint64_t skipped = rest->first - next->position;
    next->offset += skipped;
    next->position += skipped;
    next->count = min_of(next->count - skipped, range_count(*rest));
    rest->first += next->count;
    return true;
}
