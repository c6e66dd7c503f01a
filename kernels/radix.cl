/* One pass of a stable radix sort. A group, or a looping work-item, takes a span of the items.
 * Counting leaves a number for each digit and then each span; scanned, they say where each span's
 * items of each digit go. */

#define SKL_DIGITS 256
#define SKL_PASS_PARAMETERS                                                                     \
    __global const skl_item *restrict from, ulong from_at, ulong count, ulong span, uint shift, \
        __global ulong *offsets

SKL_INLINE uint skl_digit(SKL_PARAMETERS skl_item item, uint shift)
{
    return skl_key_of(SKL_ARGUMENTS item) >> shift & (SKL_DIGITS - 1);
}

#ifdef SKL_KERNEL_count_tiles
SKL_GROUP_KERNEL skl_count_tiles(SKL_PARAMETERS SKL_PASS_PARAMETERS)
{
    SKL_BIND
    __local uint counts[SKL_DIGITS];
    const uint item = get_local_id(0), length = min(span, count - get_group_id(0) * span);
    from += from_at + get_group_id(0) * span;
    counts[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint at = item;
    for (; at + (SKL_ROWS - 1) * SKL_GROUP < length; at += SKL_ROWS * SKL_GROUP) {
        __global const skl_item *own = from + at;
        uint digits[SKL_ROWS];
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            digits[row] = skl_digit(SKL_ARGUMENTS own[row * SKL_GROUP], shift);
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            atomic_inc(&counts[digits[row]]);
    }
    for (; at < length; at += SKL_GROUP)
        atomic_inc(&counts[skl_digit(SKL_ARGUMENTS from[at], shift)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    offsets[item * get_num_groups(0) + get_group_id(0)] = counts[item];
}
#endif

#ifdef SKL_KERNEL_scatter_tiles
#define SKL_TILE (SKL_ROWS * SKL_GROUP)

/* A portable warp barrier stops the whole group, and compilers are slow with many of those. */
#if SKL_IN_PTX
#define SKL_UNROLL_RANKING _Pragma("unroll")
#else
#define SKL_UNROLL_RANKING _Pragma("unroll 1")
#endif

/* A tile is sorted in local memory first, so that the items of a digit leave together. Each warp
 * has consecutive rows of 32 items, and ranks them row by row with counters of its own. A ragged
 * tile is filled up with the last digit, which sorts behind every real item. */
SKL_GROUP_KERNEL skl_scatter_tiles(SKL_PARAMETERS SKL_PASS_PARAMETERS,
                                   __global skl_item *restrict to, ulong to_at)
{
    SKL_BIND
    __local uint counts[SKL_WARPS][SKL_DIGITS];
    __local ulong targets[SKL_DIGITS];
    __local uchar4 matching[SKL_IN_PTX ? 1 : SKL_GROUP / 4];
    __local skl_group_memory group;
#if SKL_STAGES_ITEMS
    __local skl_item staged[SKL_TILE];
#else
    __local uint staged[SKL_TILE];
#endif
    const uint item = get_local_id(0), lane = item % 32;
    const uint first = item / 32 * 32 * SKL_ROWS + lane;
    __local uint *own_counts = counts[item / 32];
    ulong target = to_at + offsets[item * get_num_groups(0) + get_group_id(0)];
    from += from_at + get_group_id(0) * span;

    for (int left = min(span, count - get_group_id(0) * span); left > 0; left -= SKL_TILE) {
        skl_item items[SKL_ROWS];
        __global const skl_item *own = from + first;
        if (left >= SKL_TILE) {
#pragma unroll
            for (uint row = 0; row < SKL_ROWS; row++)
                items[row] = own[row * 32];
        } else {
#pragma unroll
            for (uint row = 0; row < SKL_ROWS; row++)
                items[row] = from[min(first + row * 32, (uint)left - 1)];
        }
#pragma unroll
        for (uint digit = 0; digit < SKL_DIGITS; digit += 32)
            own_counts[digit + lane] = 0;

        uint ranks[SKL_ROWS]; /* the digit, and above it the rank among the warp's of that digit */
        const int own_left = left - (int)first;
        SKL_UNROLL_RANKING
        for (int row = 0; row < SKL_ROWS; row++) {
            const uint digit =
                row * 32 < own_left ? skl_digit(SKL_ARGUMENTS items[row], shift) : SKL_DIGITS - 1;
            const uint same = skl_warp_match(digit, (__local uchar *)matching);
#if SKL_IN_PTX
            skl_warp_barrier();
#endif
            const uint rank = own_counts[digit] + popcount(same & ((1u << lane) - 1));
            skl_warp_barrier();
            if (same >> lane == 1)
                own_counts[digit] = rank + 1;
            ranks[row] = rank * SKL_DIGITS + digit;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        uint of_digit = 0, all;
#pragma unroll
        for (uint warp = 0; warp < SKL_WARPS; warp++)
            of_digit += counts[warp][item];
        uint start = skl_group_scan(SKL_ARGUMENTS of_digit, &group, &all);
        targets[item] = target - start;
        target += of_digit;
#pragma unroll
        for (uint warp = 0; warp < SKL_WARPS; warp++) {
            const uint of_warp = counts[warp][item];
            counts[warp][item] = start;
            start += of_warp;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++) {
            const uint digit = ranks[row] % SKL_DIGITS;
            const uint position = own_counts[digit] + ranks[row] / SKL_DIGITS;
#if SKL_STAGES_ITEMS
            staged[position] = items[row];
#else
            staged[position] = (first + row * 32) * SKL_DIGITS + digit;
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++) {
            const int position = row * SKL_GROUP + item;
            if (position >= left)
                continue;
#if SKL_STAGES_ITEMS
            const skl_item sorted = staged[position];
            to[targets[skl_digit(SKL_ARGUMENTS sorted, shift)] + position] = sorted;
#else
            to[targets[staged[position] % SKL_DIGITS] + position] =
                from[staged[position] / SKL_DIGITS];
#endif
        }
        from += SKL_TILE;
    }
}
#endif

#ifdef SKL_KERNEL_count_spans
__kernel void skl_count_spans(SKL_PARAMETERS SKL_PASS_PARAMETERS)
{
    SKL_BIND
    const ulong own = get_global_id(0), end = min((own + 1) * span, count);
    ulong counts[SKL_DIGITS];
    for (uint digit = 0; digit < SKL_DIGITS; digit++)
        counts[digit] = 0;
    for (ulong i = own * span; i < end; i++)
        counts[skl_digit(SKL_ARGUMENTS from[from_at + i], shift)]++;
    for (uint digit = 0; digit < SKL_DIGITS; digit++)
        offsets[digit * get_global_size(0) + own] = counts[digit];
}
#endif

#ifdef SKL_KERNEL_scatter_spans
__kernel void skl_scatter_spans(SKL_PARAMETERS SKL_PASS_PARAMETERS, __global skl_item *restrict to,
                                ulong to_at)
{
    SKL_BIND
    const ulong own = get_global_id(0), end = min((own + 1) * span, count);
    ulong targets[SKL_DIGITS];
    for (uint digit = 0; digit < SKL_DIGITS; digit++)
        targets[digit] = to_at + offsets[digit * get_global_size(0) + own];
    for (ulong i = own * span; i < end; i++) {
        const skl_item item = from[from_at + i];
        to[targets[skl_digit(SKL_ARGUMENTS item, shift)]++] = item;
    }
}
#endif
