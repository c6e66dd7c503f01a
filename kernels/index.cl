/* The type of positions on a device, and bisection. */

#if SKL_LONG_INDEX
typedef ulong skl_index;
#else
typedef uint skl_index;
#endif

#define SKL_NO_INDEX (~(skl_index)0)

/* Declares `found`: the first k below `count` of which `is_reached`, an expression in skl_k, holds;
 * or else `count`. Once it holds, it must hold for all later k. */
#define SKL_BISECT(found, count, is_reached)                \
    ulong found = 0;                                        \
    for (ulong skl_high = (count); found < skl_high;) {     \
        const ulong skl_k = found + (skl_high - found) / 2; \
        if (is_reached)                                     \
            skl_high = skl_k;                               \
        else                                                \
            found = skl_k + 1;                              \
    }

/* Where results of the type skl_value go: see slot_places in lib/skeleton/slots.h. */
#define SKL_SLOT_PARAMETERS \
    __global skl_value *own, ulong own_at, __global skl_value *ghosts, ulong below, ulong own_count
#define SKL_SLOT(slot)                                         \
    *((slot)-below < own_count ? own + own_at + ((slot)-below) \
                               : ghosts + ((slot) < below ? (slot) : (slot)-own_count))
