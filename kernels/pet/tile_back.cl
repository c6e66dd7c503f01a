INLINE void add_at(__global ulong *sums, stack view, int plane, int row, int column, long counts)
{
    if (counts && in_plane(view, row, column))
        atom_add(&sums[voxel_at(view, plane, row, column)], (ulong)counts);
}

INLINE void add_footprint(__global ulong *sums, stack view, int plane, footprint print,
                          long4 counts)
{
    add_at(sums, view, plane, print.row, print.column, counts.x);
    add_at(sums, view, plane, print.row, print.column + 1, counts.y);
    add_at(sums, view, plane, print.row + 1, print.column, counts.z);
    add_at(sums, view, plane, print.row + 1, print.column + 1, counts.w);
}

/* A cell holds a signed sum plus EMPTY_CELL. Addends are smaller than that, so a sum can leave the
 * range of an int only from a cell whose top bit is set. Whoever wraps it carries into the image.
 */
#define EMPTY_CELL 0x40000000u

INLINE long4 carries_of(uint4 before, int4 counts)
{
    uint4 sum = before - EMPTY_CELL;
    return convert_long4(as_int4(sum)) + convert_long4(counts) -
           convert_long4(as_int4(sum + as_uint4(counts)));
}

/* Leaves out footprints in other rows than the window's. */
INLINE void sweep_back(__global const ray *rays, __global const float *amounts, int axis,
                       const window *frame, stack view, __local uint *tile, __global ulong *sums)
{
    ray own[ITEM_RAYS];
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++) {
        own[i] = ray_along(rays, i, axis);
        own[i].term = amounts[slot_of(i)];
    }
    duty cells = duty_in(frame);
    int to_other = second_window(frame);
    for (int cell = get_local_id(0); cell < frame->rows * frame->columns + to_other;
         cell += GROUP_SIZE)
        tile[cell] = EMPTY_CELL;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int plane = frame->first; plane < frame->first + frame->count; plane++) {
        int2 corner = corner_at(frame, plane);
#pragma unroll
        for (int i = 0; i < ITEM_RAYS; i++) {
            if (!crosses(&own[i], plane))
                continue;
            footprint print = footprint_at(&own[i], plane, FORM);
            if ((uint)(print.row - corner.x) >= (uint)frame->rows - 1)
                continue;
            int4 counts = counts_of(print, own[i].term);
            __local uint *near = tile + cell_of(frame, corner, print);
            __local uint *far = near + frame->columns;
            uint4 before = (uint4)(atomic_add(near, counts.x), atomic_add(near + 1, counts.y),
                                   atomic_add(far, counts.z), atomic_add(far + 1, counts.w));
            if ((before.x | before.y | before.z | before.w) >> 31)
                add_footprint(sums, view, plane, print, carries_of(before, counts));
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        duty_voxels voxels = voxels_of(cells, frame, view, plane);
#pragma unroll 1
        for (int cell = cells.cell; cell < cells.cell_end; cell += cells.cell_step) {
            int counts = tile[cell] - EMPTY_CELL;
            tile[cell] = EMPTY_CELL;
            if (counts && has_voxel(cells, voxels, 0))
                atom_add(&sums[voxels.voxel], (ulong)(long)counts);
            voxels.row += cells.row_step;
            voxels.voxel += voxels.voxel_step;
        }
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
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++) {
        window frame = window_for(windows, axis);
        stack view = image_stack(size, axis);
        if (frame.rows) {
            /* Bands of a window that outgrows the tile overlap by a row. */
            int band_step = TILE_CELLS / frame.columns - 1;
            for (int row = 0; row < frame.rows - 1; row += band_step) {
                window band = frame;
                band.u += row << 16;
                band.rows = min(frame.rows - row, band_step + 1);
                sweep_back(rays, amounts, axis, &band, view, tile, sums);
            }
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
