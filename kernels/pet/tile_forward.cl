INLINE float fetch(__global const float *image, const tile_share *share, share_voxels voxels, int i)
{
    return has_voxel(share, voxels, i) ? image[voxels.voxel + i * voxels.voxel_step] : 0;
}

/* There is no branch, so that the loads of a work-item's rays overlap: a ray that is not here reads
 * the first cells, for nothing. */
INLINE float add_plane(float sum, const ray *lor, uint reach, tile_plane here,
                       __local const float *tile)
{
    if (SKIPS_EARLY && !reaches(reach, here.plane))
        return sum;
    footprint print = footprint_at(lor, here.plane, FORM);
    bool counts = is_here(here, reach, print);
    __local const float *near = tile + (counts ? cell_of(here, print) : 0);
    __local const float *far = near + here.columns;
    float more = add_blend(sum, print.weights, (float4)(near[0], near[1], far[0], far[1]));
    return counts ? more : sum;
}

INLINE void sweep_forward(__global const ray *rays, int axis, const window *frame, stack view,
                          __global const float *image, __local float *tile,
                          __global float *partial_sums)
{
    ray own[ITEM_RAYS];
    uint reach[ITEM_RAYS];
    float sums[ITEM_RAYS] = {0};
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++) {
        own[i] = ray_along(rays, i, axis);
        reach[i] = reach_of(own[i].planes);
    }
    tile_share share = share_of(frame, TILE_CELLS);
    int end = planes_of(frame).y;

    /* Each turn fetches a slab into registers while it sums the one before. The first has none. */
    float ahead[ITEM_CELLS];
    for (slab at = {end, 0}, next = {frame->first, 0};;) {
        share_voxels voxels = voxels_of(&share, frame, view, next);
#pragma unroll
        for (int i = 0; i < ITEM_CELLS; i++)
            ahead[i] = fetch(image, &share, voxels, i);
#pragma unroll 1
        for (int plane = at.plane; plane < min(at.plane + share.depth, end); plane++) {
            tile_plane here = plane_in_tile(frame, &share, at, plane);
#pragma unroll
            for (int i = 0; i < ITEM_RAYS; i++)
                sums[i] = add_plane(sums[i], &own[i], reach[i], here, tile);
        }
        if (next.plane >= end)
            break;
        at = next;
        next = next_slab(at, frame, &share);
        barrier(CLK_LOCAL_MEM_FENCE);
        /* The shift adds 0. It keeps compilers from holding every cell's address in a register. */
        __local float *cell = tile + share.cell + (at.plane >> 31);
        int step = share.row_step * frame->columns;
#pragma unroll
        for (int i = 0; i < ITEM_CELLS; i++, cell += step)
            if (i < share.count)
                *cell = ahead[i];
#pragma unroll 4
        for (int i = ITEM_CELLS; i < share.count; i++, cell += step)
            *cell = fetch(image, &share, voxels_of(&share, frame, view, at), i);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++)
        if (reach[i] != reach_of(0))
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
    partial_sums += own_segment() * (get_num_groups(0) / SEGMENTS) * GROUP_RAYS;
    for (int i = 0; i < ITEM_RAYS; i++)
        partial_sums[slot_of(i)] = 0;
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++) {
        window frame = window_for(windows, axis);
        stack view = image_stack(size, axis);
        if (frame.rows) {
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
