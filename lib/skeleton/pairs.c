#include "skeleton/pairs.h"

#include <assert.h>

#include "skeleton/radix.h"

skl_status sort_pairs(const skeleton_task *task, int local, uint64_t count, column keys,
                      column values, uint64_t max_key)
{
    assert(keys.type->number == SIGNED_NUMBER || keys.type->number == UNSIGNED_NUMBER);
    radix_sort plan = {.task = task,
                       .element = values.type,
                       .key_size = keys.type->size,
                       .key_kind = keys.type->number,
                       .is_tagged = true,
                       .column_key_size = keys.type->size,
                       .has_positions = !values.from.in.memory};
    if (max_key < UINT64_MAX) {
        plan.key_kind = UNSIGNED_NUMBER;
        /* All bits above the highest one of max_key. */
        plan.zero_bits = ~UINT64_C(1) << log2_floor(max_key);
    }
    /* A 64-bit key that is known to fit in 32 bits is that narrow in the items between the
     * passes. */
    if (max_key <= UINT32_MAX)
        plan.key_size = min_of(plan.key_size, sizeof(cl_uint));
    return radix_sort_items(&plan, local, count,
                            (radix_array){.keys = keys.from, .values = values.from},
                            (radix_array){.keys = keys.to, .values = values.to}, NULL);
}
