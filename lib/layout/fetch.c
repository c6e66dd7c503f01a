#include "layout/fetch.h"

#include <stdlib.h>

typedef struct {
    const struct cuts *held;
    const struct cuts *to; /* for a redistribution */
    const grid *shape;     /* for halos */
} request;

static void find_wanted(const request *asked, int receiver, range wanted[HALO_RANGES])
{
    if (asked->shape)
        halo_ranges(asked->shape, cuts_part(asked->held, receiver), wanted);
    else
        wanted[0] = cuts_part(asked->to, receiver);
}

/* `pieces_sent` has a count for each device. Pieces are counted in place of streams, of which there
 * can only be fewer. */
static skl_status add_receiver(const request *asked, int receiver, uint64_t *pieces_sent,
                               plan *made)
{
    range wanted[HALO_RANGES] = {{0}}, elements;
    find_wanted(asked, receiver, wanted);
    uint64_t at = 0, pieces_received = 0;
    int sender;
    for (int i = 0; i < HALO_RANGES; i++)
        while (cuts_next_piece(asked->held, &wanted[i], &sender, &elements)) {
            TRY(plan_add(made, sender, elements.first - cuts_start(asked->held, sender), receiver,
                         at, range_count(elements)));
            at += range_count(elements);
            pieces_sent[sender] += sender != receiver;
            pieces_received += sender != receiver;
            made->max_streams = most(made->max_streams, most(pieces_sent[sender], pieces_received));
        }
    return SKL_OK;
}

static skl_status plan_fetching(const request *asked, plan *made)
{
    uint64_t *pieces_sent;
    skl_status status = ALLOCATE(pieces_sent, (size_t)asked->held->parts);
    for (int receiver = 0; receiver < asked->held->parts && status == SKL_OK; receiver++)
        status = add_receiver(asked, receiver, pieces_sent, made);
    free(pieces_sent);
    return status;
}

skl_status plan_redistribution(const struct cuts *from, const struct cuts *to, plan *made)
{
    return plan_fetching(&(request){.held = from, .to = to}, made);
}

skl_status plan_halos(const struct cuts *cuts, const grid *shape, plan *made)
{
    return plan_fetching(&(request){.held = cuts, .shape = shape}, made);
}
