/* What the kernels on arrays, patterns and runs share: the type of a position within one device,
 * bisection, and slots. */

#if SKL_LONG_INDEX
typedef ulong skl_index;
#else
typedef uint skl_index;
#endif

#define SKL_NO_INDEX (~(skl_index)0)

/* Bisection. It declares `found`, and sets it to the first skl_k below `count` for which the
 * expression `is_reached` is true, or to `count` if there is none. Once the expression is true, it
 * must be true for all larger skl_k. */
#define SKL_BISECT(found, count, is_reached)                \
    ulong found = 0;                                        \
    for (ulong skl_high = (count); found < skl_high;) {     \
        const ulong skl_k = found + (skl_high - found) / 2; \
        if (is_reached)                                     \
            skl_high = skl_k;                               \
        else                                                \
            found = skl_k + 1;                              \
    }

/* The parameters that launch_slots in lib/skeleton/slots.h sets, and the skl_value in a slot. For a
 * slot below the own part, the subtraction wraps around, so one comparison tests both ends. */
#define SKL_SLOT_PARAMETERS \
    __global skl_value *own, ulong own_at, __global skl_value *ghosts, ulong below, ulong own_count
#define SKL_SLOT(slot)                                         \
    *((slot)-below < own_count ? own + own_at + ((slot)-below) \
                               : ghosts + ((slot) < below ? (slot) : (slot)-own_count))
