#include "layout/fetch.h"

#include <stdlib.h>

typedef struct {
    const struct cuts *held;
    wanted_function *find_wanted;
    const void *subject;
} request;

/* `pieces_sent` has a count for each device. Pieces are counted in place of streams, of which there
 * can only be fewer. */
static skl_status add_receiver(const request *asked, int receiver, uint64_t *pieces_sent,
                               plan *made)
{
    range wanted[HALO_RANGES] = {{0}}, elements;
    asked->find_wanted(asked->subject, receiver, wanted);
    uint64_t at = 0, pieces_received = 0;
    int sender;
    for (int i = 0; i < HALO_RANGES; i++)
        while (cuts_next_piece(asked->held, &wanted[i], &sender, &elements)) {
            RETURN_IF_ERROR(plan_add(made, sender, elements.first - cuts_start(asked->held, sender),
                                     receiver, at, range_count(elements)));
            at += range_count(elements);
            pieces_sent[sender] += sender != receiver;
            pieces_received += sender != receiver;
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
        status = add_receiver(&(request){held, find_wanted, subject}, receiver, pieces_sent, made);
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
