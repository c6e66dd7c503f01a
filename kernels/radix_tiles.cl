/* The passes of the radix sort on a GPU. A work-group first sorts its tile by the digit in local
 * memory, so that it writes the items of one digit to consecutive addresses. Neighbouring groups
 * run at the same time, and complete each other's cache lines.
 *
 * Within a tile, each warp holds SKL_ROWS consecutive rows of 32 items, and counts their digits.
 * The running sums of those counts, by digit and then by warp, say where a warp's items of a digit
 * start in the sorted tile. The warp then hands out these positions row by row, and within a row by
 * lane. So items of one digit keep their order. Wherever there is work for each digit, work-item d
 * does that of digit d.
 *
 * The last tile may be short. It is filled up with copies of its last item, which sort directly
 * behind that item. They form a gap in the sorted tile, which is not written out. */

#define SKL_TILE (SKL_ROWS * SKL_GROUP)

/* A portable warp barrier stops the whole group, and compilers are slow with many of those. */
#if SKL_IN_PTX
#define SKL_UNROLL_RANKING _Pragma("unroll")
#else
#define SKL_UNROLL_RANKING _Pragma("unroll 1")
#endif

/* ---- What stands for an item in registers and in local memory ---- */

#if SKL_STAGES_ITEMS
typedef skl_word skl_staged; /* the item itself */
#else
typedef uint skl_staged; /* the item's digit, and above it its position in the tile */
#endif

typedef union {
    skl_staged staged;
    skl_item item;
} skl_either;

/* Loads the item at position first + more of the tile. The position comes in two parts, so that a
 * constant `more` becomes an offset in the load instruction. */
SKL_INLINE skl_staged skl_stage(SKL_PARAMETERS skl_array tile, uint first, uint more, uint shift)
{
#if SKL_STAGES_ITEMS
    return ((__global const skl_word *)tile.items + first)[more];
#else
    const skl_bits key = skl_read_key(SKL_ARGUMENTS tile, (ulong)first + more);
    return (first + more) * SKL_DIGITS + skl_digit(key, shift);
#endif
}

SKL_INLINE uint skl_staged_digit(SKL_PARAMETERS skl_staged staged, uint shift)
{
#if SKL_STAGES_ITEMS
    const skl_either either = {staged};
    return skl_digit(skl_key_of(SKL_ARGUMENTS either.item), shift);
#else
    return staged % SKL_DIGITS;
#endif
}

/* ---- Sorting a tile by one digit ---- */

typedef struct {
    skl_staged sorted[SKL_TILE];
    uint counts[SKL_WARPS][SKL_DIGITS];
    skl_offset targets[SKL_DIGITS]; /* add a position in `sorted` to get one in the output */
    uchar4 matching[SKL_IN_PTX ? 1 : SKL_GROUP / 4];
    skl_group_memory group;
    uint claimed_tile;
    uint gap; /* where the copies that fill up a short tile start in `sorted` */
} skl_sort_memory;

/* One work-item's share of a tile. */
typedef struct {
    skl_staged items[SKL_ROWS];
    uint digits[(SKL_ROWS + 3) / 4]; /* four in a word */
} skl_held;

/* The position of this work-item's first item in the tile. Its others follow at steps of 32. */
SKL_INLINE uint skl_first_held(void)
{
    const uint item = get_local_id(0);
    return item / 32 * 32 * SKL_ROWS + item % 32;
}

SKL_INLINE void skl_load_tile(SKL_PARAMETERS skl_array tile, uint length, uint shift,
                              skl_held *held)
{
    const uint first = skl_first_held();
#if SKL_PAIRS && SKL_STAGES_ITEMS
    if (tile.has_columns) {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++) {
            skl_either pair;
            skl_read_pair(tile, min(first + row * 32, length - 1), &pair.item);
            held->items[row] = pair.staged;
        }
        return;
    }
#endif
    if (length == SKL_TILE) {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            held->items[row] = skl_stage(SKL_ARGUMENTS tile, first, row * 32, shift);
    } else {
        const skl_staged last = skl_stage(SKL_ARGUMENTS tile, length - 1, 0, shift);
        const int left = (int)length - (int)first;
#pragma unroll
        for (int row = 0; row < SKL_ROWS; row++)
            held->items[row] =
                row * 32 < left ? skl_stage(SKL_ARGUMENTS tile, first, row * 32, shift) : last;
    }
}

/* Finds the held items' digits, and gives the tile's count of this work-item's digit. A barrier
 * must come between the last use of the counts and this. */
SKL_INLINE uint skl_count_held(SKL_PARAMETERS skl_held *held, uint shift,
                               __local skl_sort_memory *memory)
{
    const uint item = get_local_id(0);
    __local uint *counts = memory->counts[item / 32];
#pragma unroll
    for (uint digit = 0; digit < SKL_DIGITS; digit += 32)
        counts[digit + item % 32] = 0;
    skl_warp_barrier();
#pragma unroll
    for (uint row = 0; row < SKL_ROWS; row++) {
        const uint digit = skl_staged_digit(SKL_ARGUMENTS held->items[row], shift);
        atomic_inc(&counts[digit]);
        held->digits[row / 4] =
            row % 4 == 0 ? digit : skl_insert_byte(held->digits[row / 4], digit, row % 4);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint count = 0;
#pragma unroll
    for (uint warp = 0; warp < SKL_WARPS; warp++)
        count += memory->counts[warp][item];
    return count;
}

/* Turns the warps' counts into positions in the sorted tile, and gives the digit's first. */
SKL_INLINE uint skl_place_digit(SKL_PARAMETERS uint count, __local skl_sort_memory *memory)
{
    const uint digit = get_local_id(0);
    uint all;
    const uint start = skl_group_scan(SKL_ARGUMENTS count, &memory->group, &all);
    uint next = start;
#pragma unroll
    for (uint warp = 0; warp < SKL_WARPS; warp++) {
        const uint of_warp = memory->counts[warp][digit];
        memory->counts[warp][digit] = next;
        next += of_warp;
    }
    return start;
}

/* Moves each held item to its place in the sorted tile: the next free position for its warp and
 * digit, plus the number of lower lanes that have the same digit in this row. The sorted tile may
 * be read after the next barrier. */
SKL_INLINE void skl_sort_held(const skl_held *held, uint length, __local skl_sort_memory *memory)
{
    const uint item = get_local_id(0), lower_lanes = (1u << item % 32) - 1;
    __local uint *next = memory->counts[item / 32];
    uint position = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    SKL_UNROLL_RANKING
    for (uint row = 0; row < SKL_ROWS; row++) {
        const uint digit = (held->digits[row / 4] >> row % 4 * 8) % SKL_DIGITS;
        const uint same = skl_warp_match(digit, (__local uchar *)memory->matching);
        position = next[digit] + popcount(same & lower_lanes);
        skl_warp_barrier();
        atomic_inc(&next[digit]);
        memory->sorted[position] = held->items[row];
    }
    /* If there are copies, this work-item has just placed the last. */
    if (item == SKL_GROUP - 1)
        memory->gap = position + 1 - (SKL_TILE - length);
}

/* The position in the sorted tile of the real item that has `rank` others before it. */
SKL_INLINE uint skl_skip_gap(uint rank, uint gap, uint length)
{
    return rank < gap ? rank : rank + (SKL_TILE - length);
}

#ifdef SKL_KERNEL_sort_tile
/* The whole sort of one tile of staged items, by the lowest bytes of their keys. */
SKL_GROUP_KERNEL skl_sort_tile(SKL_PARAMETERS SKL_ARRAY_PARAMETERS(from), ulong count,
                               SKL_ARRAY_PARAMETERS(to), uint bytes)
{
    SKL_BIND
    __local skl_sort_memory memory;
    const uint length = count, first = skl_first_held();
    skl_held held;
    skl_load_tile(SKL_ARGUMENTS SKL_ARRAY(from), length, 0, &held);
#pragma unroll 1
    for (uint byte = 0; byte < bytes; byte++) {
        skl_place_digit(SKL_ARGUMENTS skl_count_held(SKL_ARGUMENTS & held, 8 * byte, &memory),
                        &memory);
        skl_sort_held(&held, length, &memory);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            held.items[row] =
                memory.sorted[skl_skip_gap(min(first + row * 32, length - 1), memory.gap, length)];
    }
    for (uint rank = get_local_id(0); rank < length; rank += SKL_GROUP) {
        const skl_either sorted = {memory.sorted[skl_skip_gap(rank, memory.gap, length)]};
        skl_write(SKL_ARRAY(to), rank, sorted.item);
    }
}
#endif

/* ---- One pass over many tiles ---- */

#ifdef SKL_KERNEL_scatter_tiles

/* With look-back, `offsets` has the rows of radix_count.cl, then a row with a tile counter for each
 * pass, and then a row of states for each tile, with an entry for each digit.
 *
 * A tile first publishes its own count of each digit there, and later the position at which its
 * items of that digit end. To find its start, it goes backwards over the earlier tiles and adds up
 * their counts, until it meets one that has published its end. A group takes its tile's number from
 * the counter, so every earlier tile has started, and will publish. Only the last tile's counts can
 * include the copies that fill it up, and no tile reads those.
 *
 * The low bits of an entry mark it as empty, a count or an end, and the rest is the number. Both
 * are stored at once, so no memory fence is needed. A pass leaves every entry marked as an end. The
 * next pass swaps the meanings of the marks for ends and for empty entries, so the states need to
 * be cleared only once. */
#define SKL_MARKS (1 << SKL_MARK_BITS)
#define SKL_COUNT_MARK 1
#define SKL_EMPTY_MARK(pass) ((pass) % 2 * 2)
#define SKL_END_MARK(pass) (2 - SKL_EMPTY_MARK(pass))
#define SKL_ENTRIES_IN_FLIGHT 4

/* Where a tile's items of one digit start in the output. `column` points at that digit's entry for
 * tile 0. That tile publishes its end straight away, so the search stops there at the latest.
 * Several entries are loaded at once, to overlap their latencies. */
SKL_INLINE skl_offset skl_look_back(__global volatile skl_offset *column, uint tile, uint pass)
{
    skl_offset start = 0;
    for (int nearest = tile - 1;; nearest -= SKL_ENTRIES_IN_FLIGHT) {
        skl_offset entries[SKL_ENTRIES_IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < SKL_ENTRIES_IN_FLIGHT; k++)
            entries[k] = column[(skl_offset)max(nearest - k, 0) * SKL_DIGITS];
#pragma unroll
        for (int k = 0; k < SKL_ENTRIES_IN_FLIGHT; k++) {
            while (entries[k] % SKL_MARKS == SKL_EMPTY_MARK(pass))
                entries[k] = column[(skl_offset)(nearest - k) * SKL_DIGITS];
            start += entries[k] / SKL_MARKS;
            if (entries[k] % SKL_MARKS != SKL_COUNT_MARK)
                return start;
        }
    }
}

/* Writes the sorted tile out. Neighbouring work-items write neighbouring words, even within one
 * large item. Pairs are written by one work-item each. */
SKL_INLINE void skl_write_tile(SKL_PARAMETERS skl_array tile, uint length, uint shift,
                               __local const skl_sort_memory *memory, skl_array to)
{
    const uint words = SKL_PAIRS ? 1 : SKL_ITEM_BYTES / sizeof(skl_word), gap = memory->gap;
#pragma unroll 4
    for (uint word = get_local_id(0); word < length * words; word += SKL_GROUP) {
        const uint position = skl_skip_gap(word / words, gap, length);
        const skl_staged staged = memory->sorted[position];
        const skl_offset target =
            memory->targets[skl_staged_digit(SKL_ARGUMENTS staged, shift)] + position;
#if SKL_STAGES_ITEMS
        if (to.has_columns)
            skl_write(to, target, ((skl_either){staged}).item);
        else
            *(__global skl_word *)(to.items + target) = staged;
#elif SKL_PAIRS
        skl_item item;
        skl_read(tile, staged / SKL_DIGITS, &item);
        skl_write(to, target, item);
#else
        ((__global skl_word *)(to.items + target))[word % words] =
            ((__global const skl_word *)(tile.items + staged / SKL_DIGITS))[word % words];
#endif
    }
}

/* One pass. Without look-back, `offsets` says where each tile's items of each digit start. The
 * work-group size is not declared, because that would override the host's limit on registers. */
__kernel void skl_scatter_tiles(SKL_PARAMETERS SKL_PASS_PARAMETERS, SKL_ARRAY_PARAMETERS(to),
                                uint pass)
{
    SKL_BIND
    __local skl_sort_memory memory;
    const uint digit = get_local_id(0);
#if SKL_LOOKS_BACK
    if (digit == 0)
        memory.claimed_tile =
            atomic_inc((__global uint *)&offsets[SKL_KEY_BYTES * SKL_DIGITS + pass]);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint tile = memory.claimed_tile;
    __global volatile skl_offset *column = offsets + (SKL_KEY_BYTES + 1) * SKL_DIGITS + digit;
    __global volatile skl_offset *entry = column + (skl_offset)tile * SKL_DIGITS;
    skl_offset target = tile == 0 ? offsets[shift / 8 * SKL_DIGITS + digit] : 0;
#else
    const uint tile = get_group_id(0);
    const skl_offset target = offsets[digit * get_num_groups(0) + tile];
#endif
    const uint length = min((ulong)SKL_TILE, count - (ulong)tile * SKL_TILE);
    skl_array own = SKL_ARRAY(from);
    skl_advance(&own, (ulong)tile * SKL_TILE);

    skl_held held;
    skl_load_tile(SKL_ARGUMENTS own, length, shift, &held);
    const uint of_digit = skl_count_held(SKL_ARGUMENTS & held, shift, &memory);
#if SKL_LOOKS_BACK
    *entry = (target + of_digit) * SKL_MARKS + (tile == 0 ? SKL_END_MARK(pass) : SKL_COUNT_MARK);
#endif
    const uint start = skl_place_digit(SKL_ARGUMENTS of_digit, &memory);
    skl_sort_held(&held, length, &memory);
#if SKL_LOOKS_BACK
    if (tile > 0) {
        target = skl_look_back(column, tile, pass);
        *entry = (target + of_digit) * SKL_MARKS + SKL_END_MARK(pass);
    }
#endif
    memory.targets[digit] = target - start;
    barrier(CLK_LOCAL_MEM_FENCE);
    skl_write_tile(SKL_ARGUMENTS own, length, shift, &memory, SKL_ARRAY(to));
}
#endif
