INLINE void add_at(__global ulong *sums, stack view, int plane, int row, int column, ulong counts)
{
    if (counts && in_plane(view, row, column))
        atom_add(&sums[voxel_at(view, plane, row, column)], counts);
}

INLINE void add_footprint(__global ulong *sums, stack view, int plane, footprint print,
                          uint4 counts, int shift)
{
    add_at(sums, view, plane, print.row, print.column, (ulong)counts.x << shift);
    add_at(sums, view, plane, print.row, print.column + 1, (ulong)counts.y << shift);
    add_at(sums, view, plane, print.row + 1, print.column, (ulong)counts.z << shift);
    add_at(sums, view, plane, print.row + 1, print.column + 1, (ulong)counts.w << shift);
}

/* Leaves out footprints in other rows than the window's. */
INLINE void sweep_back(__global const line *lines, __global const float *amounts, int axis,
                       const window *frame, stack view, __local uint *tile, __global ulong *sums)
{
    line own[ITEM_LINES];
#pragma unroll
    for (int i = 0; i < ITEM_LINES; i++) {
        own[i] = line_along(lines, i, axis);
        own[i].term = amounts[slot_of(i)];
    }
    duty cells = duty_in(frame);
    int to_other = second_window(frame);
    for (int cell = get_local_id(0); cell < frame->rows * frame->columns + to_other;
         cell += GROUP_SIZE)
        tile[cell] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int plane = frame->first; plane < frame->first + frame->count; plane++) {
        int2 corner = corner_at(frame, plane);
#pragma unroll
        for (int i = 0; i < ITEM_LINES; i++) {
            if (!crosses(&own[i], plane))
                continue;
            footprint print = footprint_at(&own[i], plane, FORM);
            if ((uint)(print.row - corner.x) >= (uint)frame->rows - 1)
                continue;
            uint4 counts = counts_of(print, own[i].term);
            __local uint *near = tile + cell_of(frame, corner, print);
            __local uint *far = near + frame->columns;
            uint4 before = (uint4)(atomic_add(near, counts.x), atomic_add(near + 1, counts.y),
                                   atomic_add(far, counts.z), atomic_add(far + 1, counts.w));
            /* Whoever wraps a cell carries into the image. Only a half-full cell can wrap. */
            if ((before.x | before.y | before.z | before.w) >> 31)
                add_footprint(sums, view, plane, print, (before & ~(before + counts)) >> 31, 32);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        duty_voxels voxels = voxels_of(cells, frame, view, plane);
#pragma unroll 1
        for (int cell = cells.cell; cell < cells.cell_end; cell += cells.cell_step) {
            uint counts = tile[cell];
            tile[cell] = 0;
            if (counts && has_voxel(cells, voxels, 0))
                atom_add(&sums[voxels.voxel], (ulong)counts);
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
back_tiles(__global const line *lines, __global const window *windows,
           __global const float *amounts, lattice grid, __global ulong *sums)
{
    __local uint tile[TILE_CELLS];
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++) {
        window frame = window_for(windows, axis);
        stack view = stack_along(&grid, axis);
        if (frame.rows) {
            /* Bands of a window that outgrows the tile overlap by a row. */
            int band_step = TILE_CELLS / frame.columns - 1;
            for (int row = 0; row < frame.rows - 1; row += band_step) {
                window band = frame;
                band.u += row << 16;
                band.rows = min(frame.rows - row, band_step + 1);
                sweep_back(lines, amounts, axis, &band, view, tile, sums);
            }
            continue;
        }
#pragma unroll 1
        for (int i = 0; frame.count && i < ITEM_LINES; i++) {
            line lor = line_along(lines, i, axis);
            float amount = amounts[slot_of(i)];
            int2 range = planes_within(lor.planes, planes_of(&frame));
            for (int plane = range.x; plane < range.y; plane++) {
                footprint print = footprint_at(&lor, plane, FORM);
                add_footprint(sums, view, plane, print, counts_of(print, amount), 0);
            }
        }
    }
}
