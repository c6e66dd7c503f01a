#include "layout/levels.h"

#include <assert.h>

/* Adds those of the elements that the receiver does not hold. With NULL, it holds none. */
static skl_status add_missing(const struct cuts *held, int sender, int receiver, range elements,
                              plan *made)
{
    range had = held ? cuts_part(held, receiver) : (range){0};
    const range around[] = {{0, had.first}, {had.end, UINT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(around); i++) {
        range missing = range_overlap(elements, around[i]);
        RETURN_IF_ERROR(
            plan_add(made, sender, missing.first, receiver, missing.first, range_count(missing)));
    }
    return SKL_OK;
}

/* Merging sends the elements from `contributor` to `collector`. Spreading sends them back. */
static skl_status add_range(const level_request *request, int contributor, int collector,
                            range elements, plan *made)
{
    return request->held ? add_missing(request->held, collector, contributor, elements, made)
                         : add_missing(NULL, contributor, collector, elements, made);
}

/* The foreign blocks of a node are numbered in order, leaving out the node's own. These cuts share
 * them among its devices. */
static struct cuts foreign_shares(const level_request *request, range node)
{
    return cuts_even((int)range_count(node), request->nodes->length - range_count(node));
}

static int delegate_of(const level_request *request, range node, int block)
{
    struct cuts shares = foreign_shares(request, node);
    uint64_t number = (uint64_t)block;
    assert(number < node.first || number >= node.end);
    uint64_t among_foreign = number < node.first ? number : number - range_count(node);
    return (int)node.first + cuts_owner(&shares, among_foreign);
}

/* The numbers of the blocks for which a device is the delegate, as three runs: foreign blocks
 * before its node, its own block, and foreign blocks after its node. */
enum { BEFORE, OWN, AFTER, RUNS };
static void find_delegated(const level_request *request, range node, int device, range runs[RUNS])
{
    struct cuts shares = foreign_shares(request, node);
    range share = cuts_part(&shares, device - (int)node.first);
    range later = range_overlap(share, (range){node.first, UINT64_MAX});
    runs[BEFORE] = (range){min_of(share.first, node.first), min_of(share.end, node.first)};
    runs[OWN] = (range){(uint64_t)device, (uint64_t)device + 1};
    runs[AFTER] = (range){later.first + range_count(node), later.end + range_count(node)};
}

static skl_status add_within(const level_request *request, range node, plan *made)
{
    for (int delegate = (int)node.first; delegate < (int)node.end; delegate++) {
        range runs[RUNS];
        find_delegated(request, node, delegate, runs);
        for (int i = 0; i < RUNS; i++) {
            range elements = cuts_span(request->blocks, (int)runs[i].first, (int)runs[i].end);
            for (int other = (int)node.first; other < (int)node.end; other++)
                if (other != delegate)
                    RETURN_IF_ERROR(add_range(request, other, delegate, elements, made));
        }
    }
    return SKL_OK;
}

/* The streams between a delegate and the devices of some foreign blocks. */
static skl_status add_foreign_blocks(const level_request *request, int delegate, range blocks,
                                     plan *made)
{
    for (int block = (int)blocks.first; block < (int)blocks.end; block++)
        RETURN_IF_ERROR(
            add_range(request, delegate, block, cuts_part(request->blocks, block), made));
    return SKL_OK;
}

/* Each of this rank's devices has two roles. As a delegate, it has a stream with the device of each
 * of its foreign blocks. As a block's device, it has one with a delegate on each other node. */
static skl_status add_between(const level_request *request, range node, plan *made)
{
    for (int device = (int)made->own.first; device < (int)made->own.end; device++) {
        range runs[RUNS];
        find_delegated(request, node, device, runs);
        RETURN_IF_ERROR(add_foreign_blocks(request, device, runs[BEFORE], made));
        RETURN_IF_ERROR(add_foreign_blocks(request, device, runs[AFTER], made));
        for (int number = 0; number < request->nodes->parts; number++) {
            range other = cuts_part(request->nodes, number);
            if (other.first != node.first)
                RETURN_IF_ERROR(add_range(request, delegate_of(request, other, device), device,
                                          cuts_part(request->blocks, device), made));
        }
    }
    return SKL_OK;
}

static uint64_t max_streams_between(const level_request *request)
{
    uint64_t streams = (uint64_t)request->nodes->parts - 1;
    for (int number = 0; number < request->nodes->parts; number++) {
        struct cuts shares = foreign_shares(request, cuts_part(request->nodes, number));
        streams = max_of(streams, cuts_longest(&shares));
    }
    return streams;
}

skl_status plan_level(const level_request *request, plan *made)
{
    range node = cuts_part(request->nodes, cuts_owner(request->nodes, made->own.first));
    assert(range_covers(node, made->own));
    assert((uint64_t)request->blocks->parts == request->nodes->length);
    bool within = request->level == WITHIN_NODES;
    made->stays_in_nodes = within;
    made->max_streams = within ? cuts_longest(request->nodes) - 1 : max_streams_between(request);
    /* A level that spans the whole job can be a collective, and each of its streams is one block.
     * Within one of several nodes, a stream has several blocks. */
    made->is_collective = !within || request->nodes->parts == 1;
    made->max_length =
        made->is_collective ? cuts_longest(request->blocks) : request->blocks->length;
    return within ? add_within(request, node, made) : add_between(request, node, made);
}

skl_status plan_even_out(const struct cuts *held, plan *made)
{
    struct cuts even = cuts_even(held->parts, held->length);
    made->max_streams = (uint64_t)held->parts - 1;
    for (int receiver = 0; receiver < even.parts; receiver++) {
        range wanted = cuts_part(&even, receiver), elements;
        int sender;
        while (cuts_next_piece(held, &wanted, &sender, &elements))
            RETURN_IF_ERROR(add_missing(held, sender, receiver, elements, made));
    }
    return SKL_OK;
}

skl_status plan_swap(uint64_t length, plan *made)
{
    made->max_streams = 1;
    made->max_length = length;
    made->is_collective = true;
    RETURN_IF_ERROR(plan_add(made, 0, 0, 1, 0, length));
    return plan_add(made, 1, 0, 0, 0, length);
}
