/* Below this many cells for each crossing, a window costs less than scattered accesses do. */
#define SPARSE_CELLS 16

/* The corner (x), its drift (y) and the width (z) of a window along one cross axis, from the
 * least and greatest crossings at the two ends. The least of linear functions is concave, so what
 * bounds the rays at both ends bounds them in between. */
INLINE int3 cover(int2 least, int2 most, int steps, int side)
{
    int drift = steps ? (least.y - least.x) / steps - 1 : 0;
    int spread = max(most.x - least.x, most.y - least.y) + 2 * steps + 1;
    int width = ((spread + 0xffff) >> 16) + 2;
    return width < side + 2 ? (int3)(least.x, drift, width) : (int3)(-0x10000, 0, side + 2);
}

INLINE int4 end_crossings(const ray *lor, int2 range)
{
    return (int4)((int)(crossing(lor->u, lor->du, range.x) >> 16),
                  (int)(crossing(lor->u, lor->du, range.y - 1) >> 16),
                  (int)(crossing(lor->v, lor->dv, range.x) >> 16),
                  (int)(crossing(lor->v, lor->dv, range.y - 1) >> 16));
}

/* A group's bounds are ten minima, among which maxima are negated, and the number of crossings. */
#define BOUNDS 11

INLINE void merge_bounds(__local int *bounds, int4 least, int4 most, int2 used, int crossings)
{
    int values[10] = {least.x, least.y, least.z, least.w, -most.x,
                      -most.y, -most.z, -most.w, used.x,  -used.y};
    for (int i = 0; i < 10; i++)
        atomic_min(&bounds[i], values[i]);
    atomic_add(&bounds[10], crossings);
}

INLINE window window_around(__local const int *bounds, stack view, int2 range)
{
    window frame = {0};
    if (bounds[10] == 0)
        return frame;
    int4 least = vload4(0, bounds), most = -vload4(1, bounds);
    int3 u = cover(least.xy, most.xy, range.y - 1 - range.x, view.rows);
    int3 v = cover(least.zw, most.zw, range.y - 1 - range.x, view.columns);
    frame.first = bounds[8];
    frame.count = -bounds[9] - frame.first;
    frame.u = u.x + u.y * (frame.first - range.x);
    frame.v = v.x + v.y * (frame.first - range.x);
    frame.du = u.y;
    frame.dv = v.y;
    /* GROUP_SIZE is that of the projector with fewer work-items. */
    if (v.z <= min(GROUP_SIZE, TILE_CELLS / 2) &&
        u.z * v.z <= SPARSE_CELLS * (bounds[10] / frame.count)) {
        frame.rows = u.z;
        frame.columns = v.z;
    }
    return frame;
}

/* Adds the work-item's rays of one axis to the bounds. */
INLINE void bound_rays(__global const ray *rays, int axis, int2 range, __local int *bounds)
{
    int4 least = INT_MAX, most = -INT_MAX;
    int2 used = (int2)(INT_MAX, 0);
    int crossings = 0;
#pragma unroll 1
    for (int i = get_local_id(0); i < GROUP_RAYS; i += get_local_size(0)) {
        uint planes = rays[i].planes;
        int2 own = planes_within(planes, range);
        if (main_axis(planes) != axis || own.x >= own.y)
            continue;
        ray lor = rays[i];
        least = min(least, end_crossings(&lor, range));
        most = max(most, end_crossings(&lor, range));
        used = (int2)(min(used.x, own.x), max(used.y, own.y));
        crossings += own.y - own.x;
    }
    if (crossings)
        merge_bounds(bounds, least, most, used, crossings);
}

/* A work-group for each segment of each group of rays. */
__kernel void find_windows(__global const ray *rays, int4 size, __global int8 *windows)
{
    __local int bounds[3][BOUNDS];
    int item = get_local_id(0), items = get_local_size(0);
    for (int i = item; i < 3 * BOUNDS; i += items)
        bounds[i / BOUNDS][i % BOUNDS] = i % BOUNDS < 10 ? INT_MAX : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++)
        bound_rays(rays + own_group() * GROUP_RAYS, axis,
                   part_of(image_stack(size, axis), own_segment(), SEGMENTS), bounds[axis]);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (int axis = item; axis < 3; axis += items) {
        stack view = image_stack(size, axis);
        ((__global window *)windows)[window_index(axis)] =
            window_around(bounds[axis], view, part_of(view, own_segment(), SEGMENTS));
    }
}
