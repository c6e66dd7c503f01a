/* The digest of a scan is part of the checkpoints' format: the sum, modulo 2^64, of each used
 * event's XXH3 with the event's index as the seed. */
#include "decoder.h"

#include "vectors.h"

#include <xxhash.h>

bool decoder_digest(decoder *self, skl_vector *events, uint64_t first_index, uint64_t *digest)
{
    /* The secret for a seed of 0 is the default one. An event's length needs eight words of it. */
    uint64_t secret[XXH3_SECRET_DEFAULT_SIZE / sizeof(uint64_t)], sum = 0;
    XXH3_generateSecret_fromSeed(secret, 0);

    function_set *functions = &self->functions;
    skl_vector *positions = NULL, *hashes = NULL;
    bool ok =
        functions_need(functions, HASH_EVENT) && functions_need(functions, ADD_HASHES) &&
        skelter_ok(skl_index_view_like(events, &positions)) &&
        skelter_ok(skl_zip_view(
            functions->at[HASH_EVENT], events, positions,
            SKL_ARGS(skl_uint(first_index), skl_value(secret, sizeof(uint64_t[8]))), &hashes)) &&
        skelter_ok(skl_reduce(functions->at[ADD_HASHES], hashes, NULL, sizeof sum, &sum));
    discard(&hashes);
    discard(&positions);
    *digest += sum;
    return ok;
}
