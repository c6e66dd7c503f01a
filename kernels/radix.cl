/* One pass of a stable radix sort. A group takes a tile of the items, or a looping work-item a
 * span. Counting leaves a number for each digit and then each span; scanned, they say where each
 * span's items of each digit go. */

#define SKL_DIGITS 256
#define SKL_TILE (SKL_ROWS * SKL_GROUP)
#if SKL_LONG_OFFSETS
typedef ulong skl_offset;
#else
typedef uint skl_offset;
#endif

#define SKL_PASS_PARAMETERS                                                                     \
    __global const skl_item *restrict from, ulong from_at, ulong count, ulong span, uint shift, \
        __global skl_offset *offsets

SKL_INLINE uint skl_digit(SKL_PARAMETERS skl_item item, uint shift)
{
    return skl_key_of(SKL_ARGUMENTS item) >> shift & (SKL_DIGITS - 1);
}

/* A count can also find the bits that are 1 in some key, and those that are 0 in some key. It adds
 * them to four words: the low and the high half of each. */
#define SKL_KEY_WORDS 4
#define SKL_ADD_BITS(word, bits) \
    if (bits)                    \
    atomic_or(&(word), bits)
#define SKL_ADD_KEY_BITS(words, ones, zeros)             \
    SKL_ADD_BITS(words[0], (uint)(ones));                \
    SKL_ADD_BITS(words[1], (uint)((ulong)(ones) >> 32)); \
    SKL_ADD_BITS(words[2], (uint)(zeros));               \
    SKL_ADD_BITS(words[3], (uint)((ulong)(zeros) >> 32))

#ifdef SKL_KERNEL_count_tiles
SKL_GROUP_KERNEL skl_count_tiles(SKL_PARAMETERS SKL_PASS_PARAMETERS, __global uint *seen)
{
    SKL_BIND
    __local uint counts[SKL_DIGITS], seen_here[SKL_KEY_WORDS];
    const uint item = get_local_id(0), length = min(span, count - get_group_id(0) * span);
    from += from_at + get_group_id(0) * span + item;
    counts[item] = 0;
    if (item < SKL_KEY_WORDS)
        seen_here[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    skl_bits ones = 0, zeros = 0;
    if (length == SKL_TILE) {
        skl_bits keys[SKL_ROWS];
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            keys[row] = skl_key_of(SKL_ARGUMENTS from[row * SKL_GROUP]);
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++) {
            atomic_inc(&counts[keys[row] >> shift & (SKL_DIGITS - 1)]);
            ones |= keys[row];
            zeros |= ~keys[row];
        }
    } else {
        for (uint at = 0; at + item < length; at += SKL_GROUP) {
            const skl_bits key = skl_key_of(SKL_ARGUMENTS from[at]);
            atomic_inc(&counts[key >> shift & (SKL_DIGITS - 1)]);
            ones |= key;
            zeros |= ~key;
        }
    }
    if (seen) {
        SKL_ADD_KEY_BITS(seen_here, ones, zeros);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    offsets[item * get_num_groups(0) + get_group_id(0)] = counts[item];
    if (seen && item < SKL_KEY_WORDS)
        SKL_ADD_BITS(seen[item], seen_here[item]);
}
#endif

#ifdef SKL_KERNEL_scatter_tiles

/* A portable warp barrier stops the whole group, and compilers are slow with many of those. */
#if SKL_IN_PTX
#define SKL_UNROLL_RANKING _Pragma("unroll")
#else
#define SKL_UNROLL_RANKING _Pragma("unroll 1")
#endif

typedef struct {
    uint counts[SKL_WARPS][SKL_DIGITS];
    skl_offset targets[SKL_DIGITS];
    uchar4 matching[SKL_IN_PTX ? 1 : SKL_GROUP / 4];
    skl_group_memory group;
#if SKL_STAGES_ITEMS
    skl_item staged[SKL_TILE];
#else
    uint staged[SKL_TILE];
#endif
} skl_scatter_memory;

/* Counts a row of 32 items in a warp's own counters. Gives this lane's rank among the warp's items
 * of its digit. */
SKL_INLINE uint skl_rank_in_warp(uint digit, __local uint *counts, __local uchar *matching)
{
    const uint lane = get_local_id(0) % 32, same = skl_warp_match(digit, matching);
    const uint rank = counts[digit] + popcount(same & ((1u << lane) - 1));
    skl_warp_barrier();
    if (same >> lane == 1)
        counts[digit] = rank + 1;
    return rank;
}

/* Turns the warps' counts into positions in the sorted tile. Work-item d looks after digit d. */
SKL_INLINE void skl_place_digits(SKL_PARAMETERS skl_offset target,
                                 __local skl_scatter_memory *memory)
{
    const uint digit = get_local_id(0);
    uint of_digit = 0, all;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint warp = 0; warp < SKL_WARPS; warp++)
        of_digit += memory->counts[warp][digit];
    uint start = skl_group_scan(SKL_ARGUMENTS of_digit, &memory->group, &all);
    memory->targets[digit] = target - start;
#pragma unroll
    for (uint warp = 0; warp < SKL_WARPS; warp++) {
        const uint of_warp = memory->counts[warp][digit];
        memory->counts[warp][digit] = start;
        start += of_warp;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

SKL_INLINE void skl_write_sorted(SKL_PARAMETERS uint position, uint shift,
                                 __global const skl_item *from, __local skl_scatter_memory *memory,
                                 __global skl_item *to)
{
#if SKL_STAGES_ITEMS
    const skl_item sorted = memory->staged[position];
    const uint digit = skl_digit(SKL_ARGUMENTS sorted, shift);
#else
    const skl_item sorted = from[memory->staged[position] / SKL_DIGITS];
    const uint digit = memory->staged[position] % SKL_DIGITS;
#endif
    to[memory->targets[digit] + position] = sorted;
}

/* A tile is sorted in local memory first, so that the items of a digit leave together; neighbouring
 * groups run at the same time, and complete each other's cache lines. Each warp has consecutive
 * rows of 32 items. A ragged tile is filled up with the last digit, which sorts behind every real
 * item. The group size is not declared, as that would override the cap on registers. */
__kernel void skl_scatter_tiles(SKL_PARAMETERS SKL_PASS_PARAMETERS, __global skl_item *restrict to,
                                ulong to_at)
{
    SKL_BIND
    __local skl_scatter_memory memory;
    const uint item = get_local_id(0), length = min(span, count - get_group_id(0) * span);
    const uint first = item / 32 * 32 * SKL_ROWS + item % 32;
    const skl_offset target = offsets[item * get_num_groups(0) + get_group_id(0)];
    __local uint *counts = memory.counts[item / 32];
    from += from_at + get_group_id(0) * span;

    skl_item items[SKL_ROWS];
    if (length == SKL_TILE) {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            items[row] = (from + first)[row * 32];
    } else {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            items[row] = from[min(first + row * 32, length - 1)];
    }
#pragma unroll
    for (uint digit = 0; digit < SKL_DIGITS; digit += 32)
        counts[digit + item % 32] = 0;

    uint ranks[SKL_ROWS]; /* the digit, and above it the rank */
    const int left = (int)length - (int)first;
    SKL_UNROLL_RANKING
    for (int row = 0; row < SKL_ROWS; row++) {
        const uint digit =
            row * 32 < left ? skl_digit(SKL_ARGUMENTS items[row], shift) : SKL_DIGITS - 1;
        ranks[row] =
            skl_rank_in_warp(digit, counts, (__local uchar *)memory.matching) * SKL_DIGITS + digit;
    }
    skl_place_digits(SKL_ARGUMENTS target, &memory);

#pragma unroll
    for (uint row = 0; row < SKL_ROWS; row++) {
        const uint digit = ranks[row] % SKL_DIGITS,
                   position = counts[digit] + ranks[row] / SKL_DIGITS;
#if SKL_STAGES_ITEMS
        memory.staged[position] = items[row];
#else
        memory.staged[position] = (first + row * 32) * SKL_DIGITS + digit;
#endif
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (length == SKL_TILE) {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            skl_write_sorted(SKL_ARGUMENTS row * SKL_GROUP + item, shift, from, &memory,
                             to + to_at);
    } else {
        for (uint position = item; position < length; position += SKL_GROUP)
            skl_write_sorted(SKL_ARGUMENTS position, shift, from, &memory, to + to_at);
    }
}
#endif

#ifdef SKL_KERNEL_count_spans
__kernel void skl_count_spans(SKL_PARAMETERS SKL_PASS_PARAMETERS, __global uint *seen)
{
    SKL_BIND
    const ulong own = get_global_id(0), end = min((own + 1) * span, count);
    ulong counts[SKL_DIGITS];
    for (uint digit = 0; digit < SKL_DIGITS; digit++)
        counts[digit] = 0;
    skl_bits ones = 0, zeros = 0;
    for (ulong i = own * span; i < end; i++) {
        const skl_bits key = skl_key_of(SKL_ARGUMENTS from[from_at + i]);
        counts[key >> shift & (SKL_DIGITS - 1)]++;
        ones |= key;
        zeros |= ~key;
    }
    if (seen) {
        SKL_ADD_KEY_BITS(seen, ones, zeros);
    }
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
