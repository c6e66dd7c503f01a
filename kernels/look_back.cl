/* The prefixes within a tile and before it, for scan and filter.
 *
 * With SKL_LOOKS_BACK, a kernel needs only one pass. Each work-group publishes its tile's total in
 * `tile_states`, and waits for the totals of earlier tiles. That cannot deadlock as long as started
 * groups keep running: a group takes its tile's number from an atomic counter when it starts, so
 * every earlier tile has started too.
 *
 * The usual look-back stops at whichever earlier tile has its prefix ready, so the order of its
 * operations depends on timing. Here what a tile reads depends on its number alone, and
 * floating-point results repeat. 32 tiles make a batch, and 32 batches a block. A tile folds:
 *
 *     level 0   the totals of the earlier tiles in its batch
 *     level 1   the totals of the earlier batches in its block
 *     level 2   the fold of everything up to the end of the block before
 *
 * The last tile of a batch publishes the entry of level 1, and the last of a block that of level 2.
 *
 * `tile_states` starts out zeroed. It has the counter, and then the entries of each level in turn.
 * An entry has a ulong for each 32-bit word of the value, whose upper half is 1 once it is written.
 * The flag and the data are thus stored together, and no memory fence is needed. */

#define SKL_TILES_PER_BLOCK (SKL_LOOK_BACK_BATCH * SKL_LOOK_BACK_BATCH)
#define SKL_CELLS (SKL_ROWS * SKL_GROUP)
#define SKL_TILE (SKL_CELLS * SKL_PACK)

typedef struct {
    skl_value cells[SKL_PADDED(SKL_CELLS - 1) + 1]; /* one for each packet */
    skl_group_memory group;
    skl_value levels[3]; /* the fold of what the tile has read on each level */
    uint claimed_tile;
} skl_tile_memory;

/* Replaces each cell by the fold of those before it, and returns the fold of all. The cells may be
 * read after the next barrier. */
SKL_INLINE skl_value skl_scan_cells(SKL_PARAMETERS __local skl_tile_memory *memory)
{
    const uint first = get_local_id(0) * SKL_ROWS;
    barrier(CLK_LOCAL_MEM_FENCE);
    skl_value own = memory->cells[SKL_PADDED(first)], total;
#pragma unroll
    for (uint k = 1; k < SKL_ROWS; k++)
        own = SKL_OP(own, memory->cells[SKL_PADDED(first + k)]);
    skl_value before = skl_group_scan(SKL_ARGUMENTS own, &memory->group, &total);
#pragma unroll
    for (uint k = 0; k < SKL_ROWS; k++) {
        const skl_value cell = memory->cells[SKL_PADDED(first + k)];
        memory->cells[SKL_PADDED(first + k)] = before;
        before = SKL_OP(before, cell);
    }
    return total;
}

/* The number of this work-group's tile. A launch of one group has no tile states, and needs
 * none. */
SKL_INLINE uint skl_claim_tile(__global ulong *tile_states, __local skl_tile_memory *memory)
{
    if (!SKL_LOOKS_BACK)
        return get_group_id(0);
    if (get_local_id(0) == 0)
        memory->claimed_tile = get_num_groups(0) > 1 ? atomic_inc((__global uint *)tile_states) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    return memory->claimed_tile;
}

#if SKL_LOOKS_BACK

SKL_INLINE __global volatile ulong *skl_entry(__global ulong *tile_states, uint level, uint index)
{
    const ulong tiles = get_num_groups(0);
    const ulong below = (level > 0 ? tiles : 0) + (level > 1 ? tiles / SKL_LOOK_BACK_BATCH : 0);
    return tile_states + SKL_LOOK_BACK_HEADER + (below + index) * SKL_WORDS;
}

SKL_INLINE void skl_publish(__global volatile ulong *entry, skl_value value)
{
    skl_words published = {.words = {0}};
    published.value = value;
    for (int w = 0; w < SKL_WORDS; w++)
        entry[w] = upsample(1u, published.words[w]);
}

/* Waits until an entry has been published. */
SKL_INLINE skl_value skl_await(__global volatile ulong *entry)
{
    skl_words read;
    for (int w = 0; w < SKL_WORDS; w++) {
        ulong word;
        while ((word = entry[w]) >> 32 == 0)
            skl_pause();
        read.words[w] = word;
    }
    return read.value;
}

/* Folds the entries that a tile needs of one level. With PTX a warp does this together, and its
 * last lane gets the result: no more than 31 entries are read, so that lane's exclusive scan covers
 * them all. Otherwise one work-item does it. */
SKL_INLINE skl_value skl_read_level(SKL_PARAMETERS __global ulong *tile_states, uint tile,
                                    uint level, __local skl_tile_memory *memory)
{
    const uint own = tile >> SKL_LOOK_BACK_BITS * level;
    const uint count = level == 2 ? min(own, 1u) : own % SKL_LOOK_BACK_BATCH;
    skl_value folded = SKL_IDENTITY;
#if SKL_IN_PTX
    const uint lane = get_local_id(0) % 32;
    if (lane < count)
        folded = skl_await(skl_entry(tile_states, level, own - count + lane));
    return skl_warp_scan(SKL_ARGUMENTS folded, &memory->group);
#else
    for (uint index = own - count; index < own; index++) {
        const skl_value next = skl_await(skl_entry(tile_states, level, index));
        folded = SKL_OP(folded, next);
    }
    return folded;
#endif
}

/* Later tiles wait for this total, so call it as early as possible. */
SKL_INLINE void skl_publish_total(__global ulong *tile_states, uint tile, skl_value total)
{
    if (get_local_id(0) == 0 && tile + 1 < get_num_groups(0))
        skl_publish(skl_entry(tile_states, 0, tile), total);
}

/* While a group waits for earlier tiles it loads nothing, and memory bandwidth goes unused. So it
 * first prefetches the input of a later tile, about SKL_BYTES_AHEAD further on. */
SKL_INLINE void skl_fetch_ahead(SKL_PARAMETERS uint tile, ulong count)
{
#define SKL_LINE_BYTES 128
#define SKL_PLUS_SIZE(type, name) +sizeof(type)
#define SKL_FETCH_TILE(type, name)                                                 \
    for (uint at = get_local_id(0) * SKL_LINE_BYTES; at < SKL_TILE * sizeof(type); \
         at += SKL_GROUP * SKL_LINE_BYTES)                                         \
        skl_prefetch((__global const char *)(name + first) + at);

    const ulong size = max((ulong)sizeof(skl_x), (ulong)(0 SKL_STREAMS(SKL_PLUS_SIZE)));
    const ulong first = (tile + SKL_BYTES_AHEAD / (SKL_TILE * size)) * SKL_TILE;
    if (SKL_BYTES_AHEAD > 0 && first + SKL_TILE <= count) {
        SKL_STREAMS(SKL_FETCH_TILE)
    }
}

/* The fold of all tiles before this one, whose own total must have been published. With PTX, the
 * three levels are read by different warps at the same time. Otherwise work-item 0 reads them all,
 * and the others skip the loop. All work-items must call it, as it has a barrier. */
SKL_INLINE skl_value skl_look_back(SKL_PARAMETERS __global ulong *tile_states, uint tile,
                                   skl_value total, __local skl_tile_memory *memory)
{
    const uint item = get_local_id(0), readers = SKL_IN_PTX ? SKL_WARPS : 1;
    const uint reader = SKL_IN_PTX ? item / 32 : item == 0 ? 0 : 3;
    const bool leads = SKL_IN_PTX ? item % 32 == 31 : true;
    for (uint level = reader; level < 3; level += readers) {
        const skl_value folded = skl_read_level(SKL_ARGUMENTS tile_states, tile, level, memory);
        if (leads)
            memory->levels[level] = folded;
        if (leads && level == 0 && tile % SKL_LOOK_BACK_BATCH == SKL_LOOK_BACK_BATCH - 1)
            skl_publish(skl_entry(tile_states, 1, tile / SKL_LOOK_BACK_BATCH),
                        SKL_OP(folded, total));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const skl_value before_batch = SKL_OP(memory->levels[2], memory->levels[1]);
    const skl_value before = SKL_OP(before_batch, memory->levels[0]);
    if (item == 0 && tile % SKL_TILES_PER_BLOCK == SKL_TILES_PER_BLOCK - 1)
        skl_publish(skl_entry(tile_states, 2, tile / SKL_TILES_PER_BLOCK), SKL_OP(before, total));
    return before;
}

#endif
