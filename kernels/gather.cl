/* What a gather view's expression calls. lib/skeleton/glue.c adds this file to the glue of any
 * kernel that reads such a view, and lib/skeleton/slots.h explains slots. */

SKL_INLINE __global const char *skl_slot_address(__global const char *own,
                                                 __global const char *ghosts, ulong size,
                                                 ulong below, ulong own_count, ulong slot)
{
    return slot - below < own_count ? own + (slot - below) * size
                                    : ghosts + (slot < below ? slot : slot - own_count) * size;
}

#define SKL_IN_SLOT(type, own, ghosts, below, own_count, slot)                               \
    (*(__global const type *)skl_slot_address((__global const char *)(own),                  \
                                              (__global const char *)(ghosts), sizeof(type), \
                                              below, own_count, slot))

/* The slot of a position in a pattern of runs: the last slot that starts no later than the
 * position. For the first position of each block, `blocks` has the number of slots that start no
 * later than it. So the bisection covers only the slots that start within one block. */
#define SKL_DEFINE_RUN_AT(index)                                                          \
    SKL_INLINE index skl_run_at_##index(__global const index *starts,                     \
                                        __global const index *blocks, ulong block_length, \
                                        index position)                                   \
    {                                                                                     \
        index low = blocks[position / block_length];                                      \
        for (index high = blocks[position / block_length + 1]; low < high;) {             \
            const index middle = low + (high - low) / 2;                                  \
            if (starts[middle] > position)                                                \
                high = middle;                                                            \
            else                                                                          \
                low = middle + 1;                                                         \
        }                                                                                 \
        return low - 1;                                                                   \
    }
SKL_DEFINE_RUN_AT(uint)
SKL_DEFINE_RUN_AT(ulong)
