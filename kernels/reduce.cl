/* Reduce, along one binary tree over the global indices: see lib/skeleton/reduce.c.
 *
 * A pass takes the nodes [first, end) of one level. Each work-group takes the aligned tile of
 * 2^tile_levels nodes with its number, and climbs that many levels: within each packet in
 * registers, and from there in local memory, where `cells` has an entry for each packet.
 *
 * A tile that lies wholly within the nodes yields one node for the next pass. In a tile at either
 * end, a node may have its sibling outside. It is then one of the part's largest subtrees, and is
 * stored in `subtrees`, at the place for its level and side. If the nodes end the vector
 * (`is_last`), a left child without a sibling passes up unchanged instead. */

#ifdef SKL_KERNEL_reduce
#if SKL_GROUP > 1
#define SKL_GROUP_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#else
#define SKL_GROUP_BARRIER
#endif

typedef struct {
    uint low, high; /* the nodes of this tile that the pass has */
    bool is_last;
    __global skl_value *subtrees; /* the slots, from this pass's level on */
} skl_bounds;

/* The parent of two sibling nodes, `level` levels up in the tile, of which the left one starts at
 * `at`. A node exists if all that it covers is within the bounds or, at the vector's end, if its
 * start is. If only one exists it is set aside, and the result means nothing, except that a left
 * child at the vector's end is its own parent. */
SKL_INLINE skl_value skl_join(SKL_PARAMETERS skl_bounds bounds, uint level, uint at, skl_value left,
                              skl_value right)
{
    const uint width = 1u << level, needed = bounds.is_last ? 1 : width;
    const bool has_left = at >= bounds.low && at + needed <= bounds.high;
    const bool has_right = at + width >= bounds.low && at + width + needed <= bounds.high;
    if (has_left && has_right)
        return SKL_OP(left, right);
    if (has_right)
        bounds.subtrees[2 * level + 1] = right;
    if (has_left && !bounds.is_last)
        bounds.subtrees[2 * level] = left;
    return left;
}

/* Reduces this work-item's packets in SKL_BATCH rows, all within the bounds, to a cell each. It
 * loads them all first, so that the loads overlap. */
SKL_INLINE void skl_reduce_batch(SKL_PARAMETERS ulong index, uint packet, bool aligned,
                                 __local skl_value *cells)
{
    skl_packet packets[SKL_BATCH];
#pragma unroll
    for (int row = 0; row < SKL_BATCH; row++) {
        const ulong first = index + row * SKL_GROUP * SKL_PACK;
        if (aligned)
            skl_load_whole(SKL_ARGUMENTS first, &packets[row]);
        else
            skl_load_some(SKL_ARGUMENTS first, first + SKL_PACK, &packets[row]);
    }
#pragma unroll
    for (int row = 0; row < SKL_BATCH; row++) {
        skl_value values[SKL_PACK];
#pragma unroll
        for (int k = 0; k < SKL_PACK; k++)
            values[k] =
                skl_x_in(SKL_ARGUMENTS & packets[row], k, index + row * SKL_GROUP * SKL_PACK + k);
#pragma unroll
        for (int left = SKL_PACK / 2; left > 0; left /= 2)
#pragma unroll
            for (int k = 0; k < SKL_PACK / 2; k++)
                if (k < left)
                    values[k] = SKL_OP(values[2 * k], values[2 * k + 1]);
        cells[SKL_PADDED(packet + row * SKL_GROUP)] = values[0];
    }
}

/* Reduces one packet that may lie partly outside the bounds. `origin` is the index of the tile's
 * start within the device's part. If the tile starts before the part, it has wrapped around below
 * 0. */
SKL_INLINE skl_value skl_reduce_edge_packet(SKL_PARAMETERS skl_bounds bounds, ulong origin, uint at)
{
    skl_value values[SKL_PACK];
    for (uint k = 0; k < SKL_PACK; k++)
        values[k] = at + k >= bounds.low && at + k < bounds.high
                        ? skl_x_at(SKL_ARGUMENTS origin + at + k)
                        : SKL_IDENTITY;
    for (uint level = 0; 2u << level <= SKL_PACK; level++)
        for (uint k = 0; k < SKL_PACK; k += 2u << level)
            values[k] =
                skl_join(SKL_ARGUMENTS bounds, level, at + k, values[k], values[k + (1u << level)]);
    return values[0];
}

SKL_GROUP_KERNEL skl_reduce(SKL_PARAMETERS ulong first, ulong end, uint is_last, uint level,
                            uint tile_levels, __global skl_value *above, ulong above_at,
                            __global skl_value *subtrees)
{
    SKL_BIND
    __local skl_value cells[SKL_PADDED(SKL_ROWS * SKL_GROUP - 1) + 1];
    const uint item = get_local_id(0), length = 1u << tile_levels;
    const ulong tile = (first >> tile_levels) + get_group_id(0), start = tile << tile_levels;
    const skl_bounds bounds = {first > start ? first - start : 0, min(end - start, (ulong)length),
                               is_last, subtrees + 2 * level};
    const ulong origin = start - first;
    const bool aligned = skl_is_aligned(SKL_ARGUMENTS origin);

    for (uint packet = item; packet * SKL_PACK < bounds.high; packet += SKL_BATCH * SKL_GROUP) {
        const uint at = packet * SKL_PACK;
        if (at < bounds.low || at + ((SKL_BATCH - 1) * SKL_GROUP + 1) * SKL_PACK > bounds.high) {
#pragma unroll 1
            for (uint next = packet; next < packet + SKL_BATCH * SKL_GROUP; next += SKL_GROUP)
                cells[SKL_PADDED(next)] =
                    skl_reduce_edge_packet(SKL_ARGUMENTS bounds, origin, next * SKL_PACK);
        } else if (aligned) {
            skl_reduce_batch(SKL_ARGUMENTS origin + at, packet, true, cells);
        } else {
            skl_reduce_batch(SKL_ARGUMENTS origin + at, packet, false, cells);
        }
    }

    const uint pack_levels = 31 - clz((uint)SKL_PACK);
    uint climbed = pack_levels;
    /* In a whole tile every node exists, so a work-item can join eight cells, three levels, between
     * two barriers. The loop after this one climbs what is left. */
    for (; bounds.low == 0 && bounds.high == length && climbed + 3 <= tile_levels; climbed += 3) {
        const uint width = 1u << (climbed - pack_levels);
        SKL_GROUP_BARRIER;
        for (uint cell = 8 * width * item; cell * SKL_PACK < length;
             cell += 8 * width * SKL_GROUP) {
#define SKL_PAIR(k) \
    SKL_OP(cells[SKL_PADDED(cell + (k)*width)], cells[SKL_PADDED(cell + ((k) + 1) * width)])
            const skl_value left = SKL_OP(SKL_PAIR(0), SKL_PAIR(2));
            const skl_value right = SKL_OP(SKL_PAIR(4), SKL_PAIR(6));
            cells[SKL_PADDED(cell)] = SKL_OP(left, right);
        }
    }
    for (; climbed < tile_levels; climbed++) {
        const uint width = 1u << (climbed - pack_levels);
        SKL_GROUP_BARRIER;
        for (uint cell = 2 * width * item; cell * SKL_PACK < bounds.high;
             cell += 2 * width * SKL_GROUP)
            cells[SKL_PADDED(cell)] =
                skl_join(SKL_ARGUMENTS bounds, climbed, cell * SKL_PACK, cells[SKL_PADDED(cell)],
                         cells[SKL_PADDED(cell + width)]);
    }
    if (item == 0 && bounds.low == 0 && (is_last || bounds.high == length))
        above[above_at + tile - ((first + length - 1) >> tile_levels)] = cells[0];
}
#endif

#ifdef SKL_KERNEL_reduce_subtrees
/* Joins the subtrees of all parts, in one work-item. It is a stack machine, whose stack overwrites
 * the values that it has read. After the values stands a byte for each: how many times the top two
 * are joined after it is pushed. */
__kernel void skl_reduce_subtrees(SKL_PARAMETERS __global skl_value *values, ulong count,
                                  __global skl_value *out, ulong out_at)
{
    SKL_BIND
    __global const uchar *joins = (__global const uchar *)(values + count);
    ulong depth = 0;
    for (ulong i = 0; i < count; i++) {
        skl_value top = values[i];
        for (uint left = joins[i]; left > 0; left--) {
            depth--;
            top = SKL_OP(values[depth], top);
        }
        values[depth++] = top;
    }
    out[out_at] = values[0];
}
#endif
