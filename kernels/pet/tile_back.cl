/* The tiled back projector: see tile.cl. Rays add to the tile with 32-bit local atomics. Each cell
 * then goes to the image's 64-bit sums with one global atomic, however many rays it has summed. All
 * additions are of integers and none is lost, so the result does not depend on their order. */

INLINE void add_at(__global ulong *sums, plane_stack stack, int plane, int row, int column,
                   long addends)
{
    if (addends && in_plane(stack, row, column))
        atom_add(&sums[voxel_at(stack, plane, row, column)], (ulong)addends);
}

INLINE void add_footprint(__global ulong *sums, plane_stack stack, int plane, footprint foot,
                          long4 addends)
{
    int row = foot.row, column = foot.column;
    add_at(sums, stack, plane, row, column, addends.x);
    add_at(sums, stack, plane, row, column + 1, addends.y);
    add_at(sums, stack, plane, row + 1, column, addends.z);
    add_at(sums, stack, plane, row + 1, column + 1, addends.w);
}

/* A cell holds a signed 32-bit sum plus EMPTY_CELL, which is 2^30. An addend's magnitude is below
 * 2^30, so an addition can overflow only if the sum before it was 2^30 or more, or below -2^30. The
 * offset makes just those the cells whose top bit is set, so one cheap test rules overflow out. */
#define EMPTY_CELL 0x40000000u

/* For additions to cells that held `before`: adds to the image whatever they lost by overflowing,
 * which is 0 or +-2^32 for each. */
INLINE void carry(__global ulong *sums, plane_stack stack, int plane, footprint foot, uint4 before,
                  int4 addends)
{
    uint4 sum = before - EMPTY_CELL;
    add_footprint(sums, stack, plane, foot,
                  convert_long4(as_int4(sum)) + convert_long4(addends) -
                      convert_long4(as_int4(sum + as_uint4(addends))));
}

INLINE void add_to_tile(const ray *lor, uint packed_range, tile_plane here, __local uint *tile,
                        plane_stack stack, __global ulong *sums)
{
    if (TEST_RANGE_FIRST && !in_range(packed_range, here.plane))
        return;
    footprint foot = footprint_at(lor, here.plane, WEIGHTING);
    int4 addends = addends_of(foot, lor->multiplier);
    if (!is_here(here, packed_range, foot))
        return;
    __local uint *near = tile + cell_of(here, foot), *far = near + here.columns;
    uint4 before = (uint4)(atomic_add(near, addends.x), atomic_add(near + 1, addends.y),
                           atomic_add(far, addends.z), atomic_add(far + 1, addends.w));
    if ((before.x | before.y | before.z | before.w) >> 31)
        carry(sums, stack, here.plane, foot, before, addends);
}

/* Adds the work-item's cells to the image, and empties them. */
INLINE void flush_cells(__local uint *tile, const item_cells *mine, int columns, item_voxels voxels,
                        __global ulong *sums)
{
    int step = mine->row_step * columns, end = mine->cell + mine->count * step;
#pragma unroll 1
    for (int cell = mine->cell; cell < end; cell += step) {
        int addends = tile[cell] - EMPTY_CELL;
        tile[cell] = EMPTY_CELL;
        if (addends && has_voxel(mine, voxels, 0))
            atom_add(&sums[voxels.voxel], (ulong)(long)addends);
        voxels.row += mine->row_step;
        voxels.voxel += voxels.voxel_step;
    }
}

/* Takes the group's rays of one main axis through their box, slab by slab. The tile is empty before
 * and after. */
INLINE void sweep_back(__global const ray *rays, __global const float *coefficients, int axis,
                       const bounding_box *box, plane_stack stack, __local uint *tile,
                       __global ulong *sums)
{
    ray item_rays[ITEM_RAYS];
    uint packed_range[ITEM_RAYS];
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++) {
        item_rays[i] = ray_along(rays, i, axis);
        item_rays[i].multiplier = coefficients[slot_of(i)];
        packed_range[i] = pack_range(item_rays[i].planes);
    }
    /* If a plane of the box fits in half of the tile, the slabs use the two halves in turn. Some
     * work-items can then add to one half while others still flush the other, which spares a
     * barrier. */
    int to_other_half = box->rows * box->columns <= TILE_CELLS / 2 ? TILE_CELLS / 2 : 0;
    item_cells mine = cells_of_item(box, to_other_half ? to_other_half : TILE_CELLS);
    int end = planes_of(box).y;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (slab at = {box->first, 0}; at.plane < end; at = next_slab(at, box, &mine)) {
#pragma unroll 1
        for (int plane = at.plane; plane < min(at.plane + mine.depth, end); plane++) {
            tile_plane here = plane_in_tile(box, &mine, at, plane);
#pragma unroll
            for (int i = 0; i < ITEM_RAYS; i++)
                add_to_tile(&item_rays[i], packed_range[i], here, tile, stack, sums);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        flush_cells(tile, &mine, box->columns, voxels_of(&mine, box, stack, at), sums);
        if (!to_other_half)
            barrier(CLK_LOCAL_MEM_FENCE);
        tile += to_other_half;
        to_other_half = -to_other_half;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* A work-group for each segment of each group of rays. A group whose box has no rows is too sparse
 * for the tile, and adds to the image directly. */
__kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
back_tiles(__global const ray *rays, __global const int8 *boxes, __global const float *coefficients,
           int4 size, __global ulong *sums)
{
    __local uint tile[TILE_CELLS];
    for (int cell = get_local_id(0); cell < TILE_CELLS; cell += GROUP_SIZE)
        tile[cell] = EMPTY_CELL;
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++) {
        bounding_box box = box_for(boxes, axis);
        plane_stack stack = image_stack(size, axis);
        if (box.rows) {
            sweep_back(rays, coefficients, axis, &box, stack, tile, sums);
            continue;
        }
#pragma unroll 1
        for (int i = 0; box.count && i < ITEM_RAYS; i++) {
            ray lor = ray_along(rays, i, axis);
            float coefficient = coefficients[slot_of(i)];
            int2 range = planes_within(lor.planes, planes_of(&box));
            for (int plane = range.x; plane < range.y; plane++) {
                footprint foot = footprint_at(&lor, plane, WEIGHTING);
                add_footprint(sums, stack, plane, foot,
                              convert_long4(addends_of(foot, coefficient)));
            }
        }
    }
}
