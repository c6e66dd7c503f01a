/* As many as the registers allow. */
#define PREFETCH (FORM ? 4 : 5)

INLINE float fetch(__global const float *image, duty own, duty_voxels voxels, int i)
{
    return has_voxel(own, voxels, i) ? image[voxels.voxel + i * voxels.voxel_step] : 0;
}

INLINE void sweep_forward(__global const ray *rays, int axis, const window *frame, stack view,
                          __global const float *image, __local float *tile,
                          __global float *partial_sums)
{
    ray own[ITEM_RAYS];
    float sums[ITEM_RAYS] = {0};
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++)
        own[i] = ray_along(rays, i, axis);
    duty cells = duty_in(frame);
    int to_other = second_window(frame);
    int end = frame->first + frame->count;

    /* The next plane's first cells travel while this plane's rays are summed. */
    float ahead[PREFETCH];
    duty_voxels voxels = voxels_of(cells, frame, view, frame->first);
#pragma unroll
    for (int i = 0; i < PREFETCH; i++)
        ahead[i] = fetch(image, cells, voxels, i);

    for (int plane = frame->first; plane < end; plane++) {
#pragma unroll
        for (int i = 0; i < PREFETCH; i++)
            if (cells.cell + i * cells.cell_step < cells.cell_end)
                tile[cells.cell + i * cells.cell_step] = ahead[i];
#pragma unroll 1
        for (int i = PREFETCH; cells.cell + i * cells.cell_step < cells.cell_end; i++)
            tile[cells.cell + i * cells.cell_step] =
                fetch(image, cells, voxels_of(cells, frame, view, plane), i);
        barrier(CLK_LOCAL_MEM_FENCE);

        voxels = voxels_of(cells, frame, view, min(plane + 1, end - 1));
#pragma unroll
        for (int i = 0; i < PREFETCH; i++)
            ahead[i] = fetch(image, cells, voxels, i);
        int2 corner = corner_at(frame, plane);
#pragma unroll
        for (int i = 0; i < ITEM_RAYS; i++) {
            if (!crosses(&own[i], plane))
                continue;
            footprint print = footprint_at(&own[i], plane, FORM);
            __local const float *near = tile + cell_of(frame, corner, print);
            __local const float *far = near + frame->columns;
            float4 values = (float4)(near[0], near[1], far[0], far[1]);
            sums[i] = add_blend(sums[i], print.weights, values);
        }
        if (!to_other)
            barrier(CLK_LOCAL_MEM_FENCE);
        tile += to_other;
        to_other = -to_other;
    }
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++)
        if (plane_count(own[i].planes))
            partial_sums[slot_of(i)] = sums[i];
    /* It comes after the stores, which PoCL 3.1 would otherwise take for a uniform branch. */
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* partial_sums[segment][slot] */
__kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
forward_tiles(__global const ray *rays, __global const int8 *windows, int4 size,
              __global const float *image, __global float *partial_sums)
{
    __local float tile[TILE_CELLS];
    partial_sums += get_group_id(1) * get_num_groups(0) * GROUP_RAYS;
    for (int i = 0; i < ITEM_RAYS; i++)
        partial_sums[slot_of(i)] = 0;
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++) {
        window frame = window_for(windows, axis);
        stack view = image_stack(size, axis);
        if (frame.rows && frame.rows * frame.columns <= TILE_CELLS) {
            sweep_forward(rays, axis, &frame, view, image, tile, partial_sums);
            continue;
        }
#pragma unroll 1
        for (int i = 0; frame.count && i < ITEM_RAYS; i++) {
            ray lor = ray_along(rays, i, axis);
            if (lor.planes)
                partial_sums[slot_of(i)] = sum_planes(&lor, planes_of(&frame), view, image, FORM);
        }
    }
}
