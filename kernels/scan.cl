/* Scan: see lib/skeleton/scan_device.c for the passes, and lib/function/kernel_constants.cl for the
 * bits of `flags`. */

#ifdef SKL_KERNEL_scan_tiles
/* For GPUs. A work-group loads its tile into registers, and folds each packet into a cell in local
 * memory. It scans the cells, finds the fold of all that is before the tile, and then scans each
 * packet from there. The identity stands in for elements past the end.
 *
 * With SKL_LOOKS_BACK, `carries` has one value, for what precedes all tiles. Otherwise it has one
 * for each tile, and a pass with SKL_WANTS_TOTALS only writes each tile's total to `out`. */
SKL_GROUP_KERNEL skl_scan_tiles(SKL_PARAMETERS ulong count, uint flags,
                                __global const skl_value *carries, ulong carries_at,
                                __global skl_value *out, ulong out_at, __global ulong *tile_states)
{
    SKL_BIND
    __local skl_tile_memory memory;
    const uint item = get_local_id(0), stride = SKL_GROUP * SKL_PACK;
    const uint tile = skl_claim_tile(tile_states, &memory);
    const ulong first = (ulong)tile * SKL_TILE + item * SKL_PACK;
    out += out_at;
    const int length = min(count - (ulong)tile * SKL_TILE, (ulong)SKL_TILE);
    const int left = length - (int)item * SKL_PACK; /* from this work-item's first element */
    const bool whole =
        length == SKL_TILE && skl_is_aligned(SKL_ARGUMENTS 0) && SKL_IS_ALIGNED(skl_value, out);

    skl_value values[SKL_ROWS][SKL_PACK];
    if (whole) {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++) {
            skl_packet packet;
            skl_load_whole(SKL_ARGUMENTS first + row * stride, &packet);
#pragma unroll
            for (int k = 0; k < SKL_PACK; k++)
                values[row][k] = skl_x_in(SKL_ARGUMENTS & packet, k, first + row * stride + k);
        }
    } else {
#pragma unroll
        for (uint row = 0; row < SKL_ROWS; row++)
#pragma unroll
            for (int k = 0; k < SKL_PACK; k++)
                values[row][k] = (int)(row * stride + k) < left
                                     ? skl_x_at(SKL_ARGUMENTS first + row * stride + k)
                                     : SKL_IDENTITY;
    }
#pragma unroll
    for (uint row = 0; row < SKL_ROWS; row++) {
        skl_value folded = values[row][0];
#pragma unroll
        for (int k = 1; k < SKL_PACK; k++)
            folded = SKL_OP(folded, values[row][k]);
        memory.cells[SKL_PADDED(row * SKL_GROUP + item)] = folded;
    }

    const skl_value total = skl_scan_cells(SKL_ARGUMENTS & memory);
#if SKL_LOOKS_BACK
    skl_publish_total(tile_states, tile, total);
    skl_fetch_ahead(SKL_ARGUMENTS tile, count);
    skl_value before = skl_look_back(SKL_ARGUMENTS tile_states, tile, total, &memory);
    if (flags & SKL_HAS_CARRIES)
        before = SKL_OP(carries[carries_at], before);
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    if (flags & SKL_WANTS_TOTALS) {
        if (item == 0)
            out[tile] = total;
        return;
    }
    const skl_value before = flags & SKL_HAS_CARRIES ? carries[carries_at + tile] : SKL_IDENTITY;
#endif

#pragma unroll
    for (uint row = 0; row < SKL_ROWS; row++) {
        const int at = row * stride;
        skl_value running = SKL_OP(before, memory.cells[SKL_PADDED(row * SKL_GROUP + item)]);
        SKL_PACKET(skl_value, results);
#pragma unroll
        for (int k = 0; k < SKL_PACK; k++) {
            const skl_value next = SKL_OP(running, values[row][k]);
            results[k] = flags & SKL_IS_INCLUSIVE ? next : running;
            running = next;
        }
        if (whole) {
            SKL_MOVE(skl_value, __global, out + first + at, __private, results)
        } else {
#pragma unroll
            for (int k = 0; k < SKL_PACK; k++)
                if (at + k < left)
                    (out + first)[at + k] = results[k];
        }
    }
}
#endif

#ifdef SKL_KERNEL_scan_spans
/* Folds the elements from i to `end` onto `running`, and stores the prefixes if it `writes`. Each
 * packet is scanned by itself first. So only one operation in each packet depends on the packet
 * before, and the CPU can overlap the others. */
SKL_INLINE void skl_scan_span(SKL_PARAMETERS ulong i, ulong end, skl_value *running, bool writes,
                              bool inclusive, __global skl_value *out)
{
    skl_value before = *running;
    for (; i + SKL_PACK <= end; i += SKL_PACK) {
        skl_value folds[SKL_PACK];
        folds[0] = skl_x_at(SKL_ARGUMENTS i);
#pragma unroll
        for (int k = 1; k < SKL_PACK; k++)
            folds[k] = SKL_OP(folds[k - 1], skl_x_at(SKL_ARGUMENTS i + k));
        if (writes && !inclusive)
            out[i] = before;
#pragma unroll
        for (int k = 0; k < SKL_PACK; k++)
            if (writes && (inclusive || k + 1 < SKL_PACK))
                out[i + k + !inclusive] = SKL_OP(before, folds[k]);
        before = SKL_OP(before, folds[SKL_PACK - 1]);
    }
    for (; i < end; i++) {
        const skl_value next = SKL_OP(before, skl_x_at(SKL_ARGUMENTS i));
        if (writes)
            out[i] = inclusive ? next : before;
        before = next;
    }
    *running = before;
}

/* For CPUs. There is one more span than there are work-items, so that none is idle in either pass.
 * In the first pass, with SKL_WANTS_TOTALS, work-item 0 scans span 0 while the others find the
 * totals of theirs. The last span's total is never needed. In the second pass, work-item k scans
 * span k + 1, from the fold of the totals before it. */
__kernel void skl_scan_spans(SKL_PARAMETERS ulong count, uint flags,
                             __global const skl_value *carry, ulong carry_at,
                             __global skl_value *out, ulong out_at, __global skl_value *totals,
                             ulong span)
{
    SKL_BIND
    const ulong own = get_global_id(0) + !(flags & SKL_WANTS_TOTALS);
    const ulong first = own * span, end = min(first + span, count);
    const bool writes = own == 0 || !(flags & SKL_WANTS_TOTALS);
    skl_value running = own == 0 && flags & SKL_HAS_CARRIES ? carry[carry_at] : SKL_IDENTITY;
    for (ulong before = 0; writes && before < own; before++)
        running = SKL_OP(running, totals[before]);
    out += out_at;
    if (!writes)
        skl_scan_span(SKL_ARGUMENTS first, end, &running, false, false, out);
    else if (flags & SKL_IS_INCLUSIVE)
        skl_scan_span(SKL_ARGUMENTS first, end, &running, true, true, out);
    else
        skl_scan_span(SKL_ARGUMENTS first, end, &running, true, false, out);
    if (flags & SKL_WANTS_TOTALS && end < count)
        totals[own] = running;
}
#endif
