/* The tiled forward projector: see tile.cl. A ray's sum over a segment is added up in the order of
 * the planes, with add_blend, whether it goes through the tile or not. So its bits do not depend on
 * the other rays of its group. */

/* A load and a store that may be skipped. Given a plain `if`, NVIDIA's compiler moves all of the
 * address's arithmetic into it, and so repeats for each cell what the cells have in common. */
INLINE float load_if(bool is_wanted, __global const float *from)
{
#if SKL_PTX
    float value = 0;
    __asm__("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.global.nc.f32 %0, [%2]; }"
            : "+f"(value)
            : "r"((uint)is_wanted), "l"(from));
    return value;
#else
    return is_wanted ? *from : 0;
#endif
}

INLINE void store_if(bool is_wanted, __local float *to, float value)
{
#if SKL_PTX
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.f32 [%1], %2; }"
                     :
                     : "r"((uint)is_wanted), "r"((uint)(size_t)to), "f"(value)
                     : "memory");
#else
    if (is_wanted)
        *to = value;
#endif
}

INLINE float fetch(__global const float *image, const item_cells *mine, item_voxels voxels, int i)
{
    return load_if(has_voxel(mine, voxels, i), image + (voxels.voxel + i * voxels.voxel_step));
}

/* Adds a ray's footprint in one plane to its sum. A ray that is not here reads the tile's first
 * cells and drops the result: without a branch, the loads for a work-item's rays overlap. */
INLINE float add_plane(float sum, const ray *lor, uint packed_range, tile_plane here,
                       __local const float *tile)
{
    if (TEST_RANGE_FIRST && !in_range(packed_range, here.plane))
        return sum;
    footprint foot = footprint_at(lor, here.plane, WEIGHTING);
    bool is_wanted = is_here(here, packed_range, foot);
    __local const float *near = tile + (is_wanted ? cell_of(here, foot) : 0);
    __local const float *far = near + here.columns;
    float new_sum = add_blend(sum, foot.weights, (float4)(near[0], near[1], far[0], far[1]));
    return is_wanted ? new_sum : sum;
}

/* Takes the group's rays of one main axis through their box, slab by slab. */
INLINE void sweep_forward(__global const ray *rays, int axis, const bounding_box *box,
                          plane_stack stack, __global const float *image, __local float *tile,
                          __global float *partial_sums)
{
    ray item_rays[ITEM_RAYS];
    uint packed_range[ITEM_RAYS];
    float sums[ITEM_RAYS] = {0};
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++) {
        item_rays[i] = ray_along(rays, i, axis);
        packed_range[i] = pack_range(item_rays[i].planes);
    }
    item_cells mine = cells_of_item(box, TILE_CELLS);
    int end = planes_of(box).y;

    /* Each turn loads the slab `next` into registers while it sums the slab `at`, which hides the
     * loads' latency, and then moves `next` into the tile. The first turn has nothing to sum, so
     * its `at` starts past the end. */
    float ahead[ITEM_CELLS];
    for (slab at = {end, 0}, next = {box->first, 0};;) {
        item_voxels voxels = voxels_of(&mine, box, stack, next);
#pragma unroll
        for (int i = 0; i < ITEM_CELLS; i++)
            ahead[i] = fetch(image, &mine, voxels, i);
#pragma unroll 1
        for (int plane = at.plane; plane < min(at.plane + mine.depth, end); plane++) {
            tile_plane here = plane_in_tile(box, &mine, at, plane);
#pragma unroll
            for (int i = 0; i < ITEM_RAYS; i++)
                sums[i] = add_plane(sums[i], &item_rays[i], packed_range[i], here, tile);
        }
        if (next.plane >= end)
            break;
        at = next;
        next = next_slab(at, box, &mine);
        barrier(CLK_LOCAL_MEM_FENCE);
        /* The shift adds 0. It keeps compilers from holding every cell's address in a register. */
        __local float *cell = tile + mine.cell + (at.plane >> 31);
        int step = mine.row_step * box->columns;
#pragma unroll
        for (int i = 0; i < ITEM_CELLS; i++, cell += step)
            store_if(i < mine.count, cell, ahead[i]);
#pragma unroll 4
        for (int i = ITEM_CELLS; i < mine.count; i++, cell += step)
            *cell = fetch(image, &mine, voxels_of(&mine, box, stack, at), i);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < ITEM_RAYS; i++)
        if (packed_range[i] != pack_range(0))
            partial_sums[slot_of(i)] = sums[i];
    /* This barrier must follow the stores. Otherwise PoCL 3.1 takes their condition to be the same
     * for all work-items. */
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* A work-group for each segment of each group of rays. It writes partial_sums[segment][slot]. A
 * group whose box has no rows is too sparse for the tile, and reads the image directly. */
__kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
forward_tiles(__global const ray *rays, __global const int8 *boxes, int4 size,
              __global const float *image, __global float *partial_sums)
{
    __local float tile[TILE_CELLS];
    partial_sums += own_segment() * (get_num_groups(0) / SEGMENTS) * GROUP_RAYS;
    for (int i = 0; i < ITEM_RAYS; i++)
        partial_sums[slot_of(i)] = 0;
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++) {
        bounding_box box = box_for(boxes, axis);
        plane_stack stack = image_stack(size, axis);
        if (box.rows) {
            sweep_forward(rays, axis, &box, stack, image, tile, partial_sums);
            continue;
        }
#pragma unroll 1
        for (int i = 0; box.count && i < ITEM_RAYS; i++) {
            ray lor = ray_along(rays, i, axis);
            if (lor.planes)
                partial_sums[slot_of(i)] =
                    sum_planes(&lor, planes_of(&box), stack, image, WEIGHTING);
        }
    }
}
