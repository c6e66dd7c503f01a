#include "layout/fetch.h"

#include <stdlib.h>

typedef struct {
    const struct cuts *held;
    wanted_function *find_wanted;
    const void *subject;
} fetch_request;

/* Adds all that one device fetches. `pieces_sent` counts, for each device, the pieces that it sends
 * to others. A stream has at least one piece, so these counts are a bound for max_streams. */
static skl_status add_receiver(const fetch_request *request, int receiver, uint64_t *pieces_sent,
                               plan *made)
{
    range wanted[HALO_RANGES] = {{0}}, elements;
    request->find_wanted(request->subject, receiver, wanted);
    uint64_t at = 0, pieces_received = 0;
    int sender;
    for (int i = 0; i < HALO_RANGES; i++)
        while (cuts_next_piece(request->held, &wanted[i], &sender, &elements)) {
            RETURN_IF_ERROR(plan_add(made, sender,
                                     elements.first - cuts_start(request->held, sender), receiver,
                                     at, range_count(elements)));
            at += range_count(elements);
            if (sender == receiver)
                continue;
            pieces_sent[sender]++;
            pieces_received++;
            made->max_streams =
                max_of(made->max_streams, max_of(pieces_sent[sender], pieces_received));
        }
    return SKL_OK;
}

skl_status plan_fetching(const struct cuts *held, wanted_function *find_wanted, const void *subject,
                         plan *made)
{
    uint64_t *pieces_sent;
    skl_status status = ALLOCATE(pieces_sent, (size_t)held->parts);
    for (int receiver = 0; receiver < held->parts && status == SKL_OK; receiver++)
        status =
            add_receiver(&(fetch_request){held, find_wanted, subject}, receiver, pieces_sent, made);
    free(pieces_sent);
    return status;
}

static void want_part(const void *cuts, int receiver, range wanted[HALO_RANGES])
{
    wanted[0] = cuts_part(cuts, receiver);
}

skl_status plan_redistribution(const struct cuts *from, const struct cuts *to, plan *made)
{
    return plan_fetching(from, want_part, to, made);
}

typedef struct {
    const struct cuts *cuts;
    const grid *shape;
} cut_grid;

static void want_halo(const void *subject, int receiver, range wanted[HALO_RANGES])
{
    const cut_grid *of = subject;
    halo_ranges(of->shape, cuts_part(of->cuts, receiver), wanted);
}

skl_status plan_halos(const struct cuts *cuts, const grid *shape, plan *made)
{
    return plan_fetching(cuts, want_halo, &(cut_grid){cuts, shape}, made);
}
