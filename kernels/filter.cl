/* Filter: copies the elements that f keeps to `out`, in order, and writes their number to
 * `survivors`.
 *
 * With SKL_LOOKS_BACK that takes one pass, and `scratch` has the tile states of look_back.cl.
 * Otherwise a first pass, with `only_counts`, stores f's results in `keep_flags` and each tile's
 * count in `scratch`. The host turns those counts into running sums, from which the second pass
 * knows where each tile's survivors go. */

#ifdef SKL_KERNEL_filter_tiles
/* Computes the first `length` elements of a packet, and returns a bit for each that is kept. */
SKL_INLINE uint skl_test_packet(SKL_PARAMETERS const skl_packet *skl_from, ulong first, uint length,
                                bool only_counts, __global uchar *keep_flags, skl_x *elements)
{
    uint kept = 0;
#pragma unroll
    for (int skl_k = 0; skl_k < SKL_PACK; skl_k++) {
        const ulong skl_i = first + skl_k;
        if (skl_k >= length)
            continue;
        elements[skl_k] = SKL_X(SKL_FROM_PACKET);
        bool keeps;
        if (SKL_LOOKS_BACK || only_counts)
            keeps = SKL_F(SKL_FROM_PACKET, elements[skl_k]) != 0;
        else
            keeps = keep_flags[skl_i];
        if (!SKL_LOOKS_BACK && only_counts)
            keep_flags[skl_i] = keeps;
        kept |= (uint)keeps << skl_k;
    }
    return kept;
}

/* For GPUs. Scanning the packets' counts gives each survivor its place within the tile. */
SKL_GROUP_KERNEL skl_filter_tiles(SKL_PARAMETERS ulong count, uint only_counts,
                                  __global uchar *keep_flags, __global void *scratch,
                                  __global skl_x *out, __global ulong *survivors)
{
    SKL_BIND
    __local skl_tile_memory memory;
    __local skl_x staged[SKL_TILE];
    const uint item = get_local_id(0), stride = SKL_GROUP * SKL_PACK;
    const uint tile = skl_claim_tile(scratch, &memory);
    const ulong first = (ulong)tile * SKL_TILE + item * SKL_PACK;

    skl_x elements[SKL_ROWS][SKL_PACK];
    uint kept[SKL_ROWS];
    skl_packet packets[SKL_ROWS];
    if (((ulong)tile + 1) * SKL_TILE <= count && skl_is_aligned(SKL_ARGUMENTS 0)) {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            skl_load_whole(SKL_ARGUMENTS first + row * stride, &packets[row]);
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
            kept[row] = skl_test_packet(SKL_ARGUMENTS & packets[row], first + row * stride,
                                        SKL_PACK, only_counts, keep_flags, elements[row]);
    } else {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++) {
            const ulong at = first + row * stride;
            skl_load_some(SKL_ARGUMENTS at, count, &packets[row]);
            kept[row] = skl_test_packet(SKL_ARGUMENTS & packets[row], at,
                                        min(sub_sat(count, at), (ulong)SKL_PACK), only_counts,
                                        keep_flags, elements[row]);
        }
    }
#pragma unroll
    for (uint row = 0; row < SKL_ROWS; row++)
        memory.cells[SKL_PADDED(row * SKL_GROUP + item)] = popcount(kept[row]);

    const skl_value total = skl_scan_cells(SKL_ARGUMENTS & memory);
#if SKL_LOOKS_BACK
    skl_publish_total(scratch, tile, total);
    skl_fetch_ahead(SKL_ARGUMENTS tile, count);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    /* The survivors are compacted in local memory first, so that neighbouring work-items write
     * neighbouring elements of the output. */
#pragma unroll
    for (uint row = 0; row < SKL_ROWS; row++) {
        uint position = memory.cells[SKL_PADDED(row * SKL_GROUP + item)];
#pragma unroll
        for (int k = 0; k < SKL_PACK; k++)
            if (kept[row] >> k & 1)
                staged[position++] = elements[row][k];
    }
#if SKL_LOOKS_BACK
    const ulong before = skl_look_back(SKL_ARGUMENTS scratch, tile, total, &memory);
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    __global skl_value *sums = scratch;
    if (only_counts) {
        if (item == 0)
            sums[tile] = total;
        return;
    }
    const ulong before = sums[tile] - total;
#endif
    out += before;
    for (uint position = item; position < total; position += SKL_GROUP)
        out[position] = staged[position];
    if (item == 0 && tile + 1 == get_num_groups(0))
        *survivors = before + total;
}
#endif

#ifdef SKL_KERNEL_filter_spans
/* For CPUs, always in two passes. A work-item's tile is a span. */
__kernel void skl_filter_spans(SKL_PARAMETERS ulong count, uint only_counts,
                               __global uchar *restrict keep_flags, __global skl_value *sums,
                               __global skl_x *restrict out, __global ulong *survivors, ulong span)
{
    SKL_BIND
    const ulong tile = get_global_id(0), first = tile * span, end = min(first + span, count);
    if (only_counts) {
        skl_value kept = 0;
        for (ulong skl_i = first; skl_i < end; skl_i++)
            kept += keep_flags[skl_i] = SKL_F(SKL_DIRECTLY, SKL_X(SKL_DIRECTLY)) != 0;
        sums[tile] = kept;
        return;
    }
    /* Every element is written, and the next one overwrites it if it is dropped. So there is no
     * branch to mispredict. The loop ends with the span's last survivor. */
    const ulong last = sums[tile];
    for (ulong i = first, position = tile > 0 ? sums[tile - 1] : 0; position < last; i++) {
        out[position] = skl_x_at(SKL_ARGUMENTS i);
        position += keep_flags[i];
    }
    if (end == count)
        *survivors = last;
}
#endif
