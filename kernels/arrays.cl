/* Small steps on arrays of integers: see lib/skeleton/array_steps.h.
 *
 * Selecting the positions that pass a test takes three launches. In a marking kernel, each
 * work-item tests SKL_PACK consecutive positions, which the host sets to SKL_MARKS_PER_WORD. It
 * leaves a word with a bit for each, and the count of the bits that are set. The host scans the
 * counts. Then each work-item of skl_list_marked knows where its word's positions go. */

#ifdef SKL_KERNEL_mark_outside
/* Marks the elements outside [first, end). One unsigned comparison tests both bounds. A negative
 * element converts to 2^63 or more, which is outside every range. */
__kernel void skl_mark_outside(SKL_PARAMETERS ulong count, ulong first, ulong end,
                               __global uint *marks, __global skl_index *counts, ulong words)
{
    SKL_BIND
    const ulong word = get_global_id(0), start = word * SKL_PACK;
    if (word >= words)
        return;
    uint found = 0;
    for (uint k = 0; k < SKL_PACK && start + k < count; k++)
        found |= (uint)((ulong)skl_x_at(SKL_ARGUMENTS start + k) - first >= end - first) << k;
    marks[word] = found;
    counts[word] = popcount(found);
}
#endif

#ifdef SKL_KERNEL_mark_changes
/* Marks each element that is below the one before it or, unless `only_falls`, above it. The two
 * ends, 0 and `count`, are always marked. */
__kernel void skl_mark_changes(SKL_PARAMETERS ulong count, uint only_falls, __global uint *marks,
                               __global skl_index *counts, ulong words)
{
    SKL_BIND
    const ulong word = get_global_id(0), start = word * SKL_PACK;
    if (word >= words)
        return;
    skl_packet packet;
    if (start + SKL_PACK <= count && skl_is_aligned(SKL_ARGUMENTS start))
        skl_load_whole(SKL_ARGUMENTS start, &packet);
    else
        skl_load_some(SKL_ARGUMENTS start, count, &packet);
    skl_x before = start > 0 ? skl_x_at(SKL_ARGUMENTS start - 1) : 0;
    const uint length = min(count - start, (ulong)SKL_PACK);
    uint found = (start == 0) | (length < SKL_PACK ? 1u << length : 0);
#pragma unroll
    for (int k = 0; k < SKL_PACK; k++)
        if (k < length) {
            const skl_x next = skl_x_in(SKL_ARGUMENTS & packet, k, start + k);
            found |= (uint)(only_falls ? next < before : next != before) << k;
            before = next;
        }
    marks[word] = found;
    counts[word] = popcount(found);
}
#endif

#ifdef SKL_KERNEL_list_marked
/* `ends` are the counts after an inclusive scan. */
__kernel void skl_list_marked(__global skl_index *positions, __global const uint *marks,
                              __global const skl_index *ends, ulong words)
{
    const ulong word = get_global_id(0);
    if (word >= words)
        return;
    skl_index at = ends[word];
    for (uint left = marks[word]; left != 0;) {
        const uint highest = 31 - clz(left);
        positions[--at] = word * SKL_MARKS_PER_WORD + highest;
        left ^= 1u << highest;
    }
}
#endif

#ifdef SKL_KERNEL_take
/* out[k] = input[positions[k]], or input[k] if there are no positions. */
__kernel void skl_take(SKL_PARAMETERS __global const skl_index *positions, ulong positions_at,
                       __global skl_value *out, ulong out_at, ulong count)
{
    SKL_BIND
    const ulong k = get_global_id(0);
    if (k < count)
        out[out_at + k] = skl_x_at(SKL_ARGUMENTS positions ? positions[positions_at + k] : k);
}
#endif

#ifdef SKL_KERNEL_count_below
/* out[k] is the number of the input's `length` sorted elements that are below key k. Without
 * `keys`, that key is first + k * step. `flip` is the sign bit if the elements are signed, and
 * otherwise 0. */
__kernel void skl_count_below(SKL_PARAMETERS ulong length, ulong flip, __global const ulong *keys,
                              ulong first, ulong step, __global skl_index *out, ulong count)
{
    SKL_BIND
    const ulong k = get_global_id(0);
    if (k >= count)
        return;
    const ulong key = keys ? keys[k] : first + k * step;
    SKL_BISECT(below, length, ((ulong)skl_x_at(SKL_ARGUMENTS skl_k) ^ flip) >= key)
    out[k] = below;
}
#endif
