/* The kernels of index patterns: see lib/skeleton/pattern_data.h. */

/* ---- Analysis ---- */

#ifdef SKL_KERNEL_number_slots
/* Gives each position its slot. The input has the indices. `ghosts` are the distinct indices that
 * other devices own, ascending, and the first `below` of them come before the own part. */
__kernel void skl_number_slots(SKL_PARAMETERS __global const ulong *ghosts, ulong ghost_count,
                               ulong below, ulong own_first, ulong own_count,
                               __global skl_index *slots, ulong count)
{
    SKL_BIND
    const ulong i = get_global_id(0);
    if (i >= count)
        return;
    const ulong index = skl_x_at(SKL_ARGUMENTS i);
    const bool is_own = index - own_first < own_count;
    SKL_BISECT(ghost, is_own ? 0 : ghost_count, ghosts[skl_k] >= index)
    slots[i] = is_own ? below + (index - own_first) : ghost < below ? ghost : ghost + own_count;
}
#endif

#ifdef SKL_KERNEL_clip
/* Adds `added` to each position, clamps it to [first, end], and counts it from `first`. */
__kernel void skl_clip(__global const ulong *positions, ulong positions_at, ulong added,
                       ulong first, ulong end, __global skl_index *out, ulong out_at, ulong count)
{
    const ulong k = get_global_id(0);
    if (k < count)
        out[out_at + k] = clamp(positions[positions_at + k] + added, first, end) - first;
}
#endif

#ifdef SKL_KERNEL_find_own
/* For each exported element: whether a position of this device points at it too, which is so if its
 * slot's run is not empty. */
__kernel void skl_find_own(__global const skl_index *offsets, __global const skl_index *starts,
                           ulong below, __global uchar *has_own, ulong count)
{
    const ulong k = get_global_id(0);
    if (k < count)
        has_own[k] = starts[below + offsets[k]] < starts[below + offsets[k] + 1];
}
#endif

#ifdef SKL_KERNEL_find_last
/* Finds the last position that points at each slot, or SKL_NO_INDEX.
 *
 * With `changes`, it does so only for the slots that have positions, and lists those in `slots`.
 * `changes` has a 0, and then each k for which starts[k] differs from starts[k - 1], which means
 * that slot k - 1 has positions. */
__kernel void skl_find_last(__global const skl_index *starts, __global const skl_index *order,
                            __global const skl_index *changes, __global skl_index *slots,
                            __global skl_index *positions, ulong count)
{
    const ulong k = get_global_id(0);
    if (k >= count)
        return;
    const ulong slot = changes ? changes[k + 1] - 1 : k, end = starts[slot + 1];
    positions[k] = end == starts[slot] ? SKL_NO_INDEX : order ? order[end - 1] : end - 1;
    if (changes)
        slots[k] = slot;
}
#endif

/* ---- Scatter and reduce by index ---- */

#ifdef SKL_KERNEL_scatter
/* Each slot fetches the element of its last position, so no two work-items write one place. A
 * work-item takes SKL_PACK slots, whose loads overlap. */
__kernel void skl_scatter(SKL_PARAMETERS __global const skl_index *positions,
                          __global const skl_index *slots, SKL_SLOT_PARAMETERS, ulong count)
{
    SKL_BIND
    const ulong step = get_local_size(0);
    const ulong first = get_group_id(0) * step * SKL_PACK + get_local_id(0);
    skl_index from[SKL_PACK];
    skl_x elements[SKL_PACK];
#pragma unroll
    for (int row = 0; row < SKL_PACK; row++)
        from[row] = first + row * step < count ? positions[first + row * step] : SKL_NO_INDEX;
#pragma unroll
    for (int row = 0; row < SKL_PACK; row++)
        if (from[row] != SKL_NO_INDEX)
            elements[row] = skl_x_at(SKL_ARGUMENTS from[row]);
#pragma unroll
    for (int row = 0; row < SKL_PACK; row++)
        if (from[row] != SKL_NO_INDEX) {
            const ulong slot = slots ? slots[first + row * step] : first + row * step;
            SKL_SLOT(slot) = elements[row];
        }
}
#endif

#ifdef SKL_KERNEL_combine
/* Folds what other devices have sent for an element with what this device has left in it, in the
 * order of the devices. Without an operator, the last one wins.
 *
 * The input has the arrivals, of which the first `below` are from earlier devices. `offsets` has
 * their elements in ascending order, and `order` says which arrival each entry stands for. The
 * work-item at an offset's first entry does all the work for it, so no atomics are needed. */
__kernel void skl_combine(SKL_PARAMETERS __global const skl_index *offsets,
                          __global const ulong *order, __global const uchar *has_own, ulong below,
                          __global skl_x *own, ulong own_at, ulong count)
{
#ifndef SKL_OP
#define SKL_OP(earlier, later) (later)
#endif
    SKL_BIND
    ulong k = get_global_id(0);
    if (k >= count || (k > 0 && offsets[k - 1] == offsets[k]))
        return;
    const skl_index offset = offsets[k];
    bool is_own_pending = has_own[k], is_first = true;
    skl_x sum;
    for (;; is_first = false) {
        const bool has_arrival = k < count && offsets[k] == offset;
        const bool takes_own = is_own_pending && (!has_arrival || order[k] >= below);
        if (!takes_own && !has_arrival)
            break;
        const skl_x next = takes_own ? own[own_at + offset] : skl_x_at(SKL_ARGUMENTS order[k]);
        sum = is_first ? next : SKL_OP(sum, next);
        is_own_pending &= !takes_own;
        k += !takes_own;
    }
    own[own_at + offset] = sum;
}
#endif
