INLINE void add_at(__global ulong *sums, stack view, int plane, int row, int column, long counts)
{
    if (counts && in_plane(view, row, column))
        atom_add(&sums[voxel_at(view, plane, row, column)], (ulong)counts);
}

INLINE void add_footprint(__global ulong *sums, stack view, int plane, footprint print,
                          long4 counts)
{
    int row = print.row, column = print.column;
    add_at(sums, view, plane, row, column, counts.x);
    add_at(sums, view, plane, row, column + 1, counts.y);
    add_at(sums, view, plane, row + 1, column, counts.z);
    add_at(sums, view, plane, row + 1, column + 1, counts.w);
}

/* A cell holds a signed sum plus EMPTY_CELL. Addends are smaller than that, so a sum can leave the
 * range of an int only from a cell whose top bit is set. Whoever wraps it carries into the image.
 */
#define EMPTY_CELL 0x40000000u

INLINE void carry(__global ulong *sums, stack view, int plane, footprint print, uint4 before,
                  int4 counts)
{
    uint4 sum = before - EMPTY_CELL;
    add_footprint(sums, view, plane, print,
                  convert_long4(as_int4(sum)) + convert_long4(counts) -
                      convert_long4(as_int4(sum + as_uint4(counts))));
}

INLINE void add_to_tile(const ray *lor, uint reach, tile_plane here, __local uint *tile, stack view,
                        __global ulong *sums)
{
    if (SKIPS_EARLY && !reaches(reach, here.plane))
        return;
    footprint print = footprint_at(lor, here.plane, FORM);
    int4 counts = counts_of(print, lor->term);
    if (!is_here(here, reach, print))
        return;
    __local uint *near = tile + cell_of(here, print), *far = near + here.columns;
    uint4 before = (uint4)(atomic_add(near, counts.x), atomic_add(near + 1, counts.y),
                           atomic_add(far, counts.z), atomic_add(far + 1, counts.w));
    if ((before.x | before.y | before.z | before.w) >> 31)
        carry(sums, view, here.plane, print, before, counts);
}

/* Adds the work-item's cells to the image, and empties them. */
INLINE void flush_cells(__local uint *tile, const tile_share *share, int columns,
                        share_voxels voxels, __global ulong *sums)
{
    int step = share->row_step * columns, end = share->cell + share->count * step;
#pragma unroll 1
    for (int cell = share->cell; cell < end; cell += step) {
        int counts = tile[cell] - EMPTY_CELL;
        tile[cell] = EMPTY_CELL;
        if (counts && has_voxel(share, voxels, 0))
            atom_add(&sums[voxels.voxel], (ulong)(long)counts);
        voxels.row += share->row_step;
        voxels.voxel += voxels.voxel_step;
    }
}

INLINE void sweep_back(__global const ray *rays, __global const float *amounts, int axis,
                       const window *frame, stack view, __local uint *tile, __global ulong *sums)
{
    ray own[ITEM_RAYS];
    uint reach[ITEM_RAYS];
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++) {
        own[i] = ray_along(rays, i, axis);
        own[i].term = amounts[slot_of(i)];
        reach[i] = reach_of(own[i].planes);
    }
    /* Slabs that fit use the tile's halves in turn. Some work-items can then add to one half while
     * others still wait to send the other to the image. */
    int to_other = frame->rows * frame->columns <= TILE_CELLS / 2 ? TILE_CELLS / 2 : 0;
    tile_share share = share_of(frame, to_other ? to_other : TILE_CELLS);
    int end = planes_of(frame).y;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (slab at = {frame->first, 0}; at.plane < end; at = next_slab(at, frame, &share)) {
#pragma unroll 1
        for (int plane = at.plane; plane < min(at.plane + share.depth, end); plane++) {
            tile_plane here = plane_in_tile(frame, &share, at, plane);
#pragma unroll
            for (int i = 0; i < ITEM_RAYS; i++)
                add_to_tile(&own[i], reach[i], here, tile, view, sums);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        flush_cells(tile, &share, frame->columns, voxels_of(&share, frame, view, at), sums);
        if (!to_other)
            barrier(CLK_LOCAL_MEM_FENCE);
        tile += to_other;
        to_other = -to_other;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

__kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
back_tiles(__global const ray *rays, __global const int8 *windows, __global const float *amounts,
           int4 size, __global ulong *sums)
{
    __local uint tile[TILE_CELLS];
    for (int cell = get_local_id(0); cell < TILE_CELLS; cell += GROUP_SIZE)
        tile[cell] = EMPTY_CELL;
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++) {
        window frame = window_for(windows, axis);
        stack view = image_stack(size, axis);
        if (frame.rows) {
            sweep_back(rays, amounts, axis, &frame, view, tile, sums);
            continue;
        }
#pragma unroll 1
        for (int i = 0; frame.count && i < ITEM_RAYS; i++) {
            ray lor = ray_along(rays, i, axis);
            float amount = amounts[slot_of(i)];
            int2 range = planes_within(lor.planes, planes_of(&frame));
            for (int plane = range.x; plane < range.y; plane++) {
                footprint print = footprint_at(&lor, plane, FORM);
                add_footprint(sums, view, plane, print, convert_long4(counts_of(print, amount)));
            }
        }
    }
}
