#include "exchange/spread.h"

#include <assert.h>

/* Below this, one more step costs more than sending a part several times. */
enum { MIN_BYTES_TO_EVEN_OUT = 256 << 10 };

static skl_status make_level(const void *request, plan *made)
{
    return plan_level(request, made);
}

static skl_status make_even_out(const void *held, plan *made)
{
    return plan_even_out(held, made);
}

kept_plan *level_plan(api_call *call, level which, const struct cuts *blocks,
                      const struct cuts *held)
{
    level_request request = {&call->context->transport.nodes, blocks, which, held};
    const digest key[] = {cuts_digest(blocks), held ? cuts_digest(held) : (digest){0}, {which, 0}};
    return kept_plan_find(call, make_level, &request, digest_bytes(key, sizeof key));
}

void spread_parts(api_call *call, const struct cuts *held, size_t size, place_function *whole,
                  const void *subject)
{
    if (call->stopped)
        return;
    assert(held->parts == call->context->device_count && held->parts > 1);
    exchange moving = {
        .call = call, .size = size, .subject = subject, .source = whole, .target = whole};
    struct cuts even = cuts_even(held->parts, held->length);
    const struct cuts *blocks = held;
    if (cuts_longest(held) > 2 * cuts_longest(&even) &&
        cuts_longest(held) * size >= MIN_BYTES_TO_EVEN_OUT) {
        moving.kept = kept_plan_find(call, make_even_out, held, cuts_digest(held));
        exchange_run(&moving);
        blocks = &even;
    }
    if (call->context->transport.nodes.parts > 1) {
        moving.kept = level_plan(call, BETWEEN_NODES, blocks, held);
        exchange_run(&moving);
    }
    moving.kept = level_plan(call, WITHIN_NODES, blocks, held);
    exchange_run(&moving);
}
