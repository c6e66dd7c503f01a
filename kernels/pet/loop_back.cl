/* The back projector for CPUs. It is launched once for each main axis. */

INLINE void add_at(__global ulong *sums, plane_stack stack, int plane, int row, int column,
                   int addends)
{
    if (in_plane(stack, row, column))
        sums[voxel_at(stack, plane, row, column)] += addends;
}

/* Each work-item owns a slab of planes across one axis and takes every ray of that main axis
 * through it, so it needs no atomics and its voxels stay in its cache. */
__kernel void back_loops(__global const ray *rays, __global const float *coefficients, uint count,
                         int axis, int4 size, __global ulong *sums)
{
    plane_stack stack = image_stack(size, axis);
    int2 slab = part_of(stack, get_global_id(0), get_global_size(0));
    for (uint i = 0; i < count; i++) {
        if (main_axis(rays[i].planes) != axis)
            continue;
        ray lor = rays[i];
        float coefficient = coefficients[i];
        int2 range = planes_within(lor.planes, slab);
        for (int plane = range.x; plane < range.y; plane++) {
            footprint foot = footprint_at(&lor, plane, WEIGHTING);
            int4 addends = addends_of(foot, coefficient);
            int row = foot.row, column = foot.column;
            if (is_interior(stack, foot)) {
                __global ulong *near = sums + voxel_at(stack, plane, row, column);
                __global ulong *far = near + stack.row_stride;
                near[0] += addends.x;
                near[stack.column_stride] += addends.y;
                far[0] += addends.z;
                far[stack.column_stride] += addends.w;
            } else {
                add_at(sums, stack, plane, row, column, addends.x);
                add_at(sums, stack, plane, row, column + 1, addends.y);
                add_at(sums, stack, plane, row + 1, column, addends.z);
                add_at(sums, stack, plane, row + 1, column + 1, addends.w);
            }
        }
    }
}
