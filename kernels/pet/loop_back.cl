INLINE void add_at(__global ulong *sums, stack view, int plane, int row, int column, int counts)
{
    if (in_plane(view, row, column))
        sums[voxel_at(view, plane, row, column)] += counts;
}

/* Each work-item owns a slab of planes across one axis and takes every ray of that main axis
 * through it, so it needs no atomics and its voxels stay in its cache. */
__kernel void back_loops(__global const ray *rays, __global const float *amounts, uint count,
                         int axis, int4 size, __global ulong *sums)
{
    stack view = image_stack(size, axis);
    int2 slab = part_of(view, get_global_id(0), get_global_size(0));
    for (uint i = 0; i < count; i++) {
        if (main_axis(rays[i].planes) != axis)
            continue;
        ray lor = rays[i];
        float amount = amounts[i];
        int2 range = planes_within(lor.planes, slab);
        for (int plane = range.x; plane < range.y; plane++) {
            footprint print = footprint_at(&lor, plane, FORM);
            int4 counts = counts_of(print, amount);
            int row = print.row, column = print.column;
            if (is_interior(view, print)) {
                __global ulong *near = sums + voxel_at(view, plane, row, column);
                __global ulong *far = near + view.row_stride;
                near[0] += counts.x;
                near[view.column_stride] += counts.y;
                far[0] += counts.z;
                far[view.column_stride] += counts.w;
            } else {
                add_at(sums, view, plane, row, column, counts.x);
                add_at(sums, view, plane, row, column + 1, counts.y);
                add_at(sums, view, plane, row + 1, column, counts.z);
                add_at(sums, view, plane, row + 1, column + 1, counts.w);
            }
        }
    }
}
