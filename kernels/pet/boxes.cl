/* Finds the bounding boxes that the tiled projectors need (see tile.cl): one for each group of
 * rays, segment of the planes, and main axis.
 *
 * Rays are straight, so only their crossings of the segment's first and last plane are looked at.
 * The minimum of linear functions is concave and their maximum convex, so a box that slides in a
 * straight line, and holds the rays at both ends, holds them in between too. */

/* A box is worth copying to local memory if a plane of it has at most this many cells for each ray
 * that crosses the plane. Otherwise scattered accesses to the image cost less. */
#define SPARSE_CELLS 16

/* A box's extent along u or v: its corner (x) and the corner's drift per plane (y), in 2^-16
 * voxels, and its width in voxels (z). minima and maxima are the extreme crossings of the first (x)
 * and the last plane (y), which are `steps` apart.
 *
 * The drift is rounded down and the spread widened, to cover the bits that were dropped. The width
 * has two more voxels, for the corner's own fraction and for a footprint's second voxel. A box as
 * wide as the image stands still instead, and covers it with one voxel to spare on each side. */
INLINE int3 bound_axis(int2 minima, int2 maxima, int steps, int side)
{
    int drift = steps ? (minima.y - minima.x) / steps - 1 : 0;
    int spread = max(maxima.x - minima.x, maxima.y - minima.y) + 2 * steps + 1;
    int width = ((spread + 0xffff) >> 16) + 2;
    return width < side + 2 ? (int3)(minima.x, drift, width) : (int3)(-0x10000, 0, side + 2);
}

/* u in the range's first and last plane, and then v, in 2^-16 voxels. */
INLINE int4 end_crossings(const ray *lor, int2 range)
{
    return (int4)((int)(crossing(lor->u, lor->du, range.x) >> 16),
                  (int)(crossing(lor->u, lor->du, range.y - 1) >> 16),
                  (int)(crossing(lor->v, lor->dv, range.x) >> 16),
                  (int)(crossing(lor->v, lor->dv, range.y - 1) >> 16));
}

/* A group's bounds in local memory are 11 ints. Maxima are negated, so that all but the last are
 * merged with atomic_min:
 *
 *     0 to 3    the minima of end_crossings
 *     4 to 7    their maxima
 *     8 and 9   the first plane that any ray touches, and the end of those planes
 *     10        the number of footprints */
#define BOUNDS 11

INLINE void merge_bounds(__local int *bounds, int4 minima, int4 maxima, int2 used, int crossings)
{
    int values[10] = {minima.x,  minima.y,  minima.z,  minima.w, -maxima.x,
                      -maxima.y, -maxima.z, -maxima.w, used.x,   -used.y};
    for (int i = 0; i < 10; i++)
        atomic_min(&bounds[i], values[i]);
    atomic_add(&bounds[10], crossings);
}

INLINE bounding_box box_around(__local const int *bounds, plane_stack stack, int2 range)
{
    bounding_box box = {0};
    if (bounds[10] == 0)
        return box;
    int4 minima = vload4(0, bounds), maxima = -vload4(1, bounds);
    int3 u = bound_axis(minima.xy, maxima.xy, range.y - 1 - range.x, stack.rows);
    int3 v = bound_axis(minima.zw, maxima.zw, range.y - 1 - range.x, stack.columns);
    box.first = bounds[8];
    box.count = -bounds[9] - box.first;
    box.u = u.x + u.y * (box.first - range.x);
    box.v = v.x + v.y * (box.first - range.x);
    box.du = u.y;
    box.dv = v.y;
    /* Each column needs a work-item, and the tile must hold two rows. GROUP_SIZE here is the
     * forward projector's, which is never the larger of the two. */
    if (v.z <= min(GROUP_SIZE, TILE_CELLS / 2) &&
        u.z * v.z <= SPARSE_CELLS * (bounds[10] / box.count)) {
        box.rows = u.z;
        box.columns = v.z;
    }
    return box;
}

/* Adds the work-item's rays of one axis to the bounds. */
INLINE void bound_rays(__global const ray *rays, int axis, int2 range, __local int *bounds)
{
    int4 minima = INT_MAX, maxima = -INT_MAX;
    int2 used = (int2)(INT_MAX, 0);
    int crossings = 0;
#pragma unroll 1
    for (int i = get_local_id(0); i < GROUP_RAYS; i += get_local_size(0)) {
        uint planes = rays[i].planes;
        int2 own = planes_within(planes, range);
        if (main_axis(planes) != axis || own.x >= own.y)
            continue;
        ray lor = rays[i];
        minima = min(minima, end_crossings(&lor, range));
        maxima = max(maxima, end_crossings(&lor, range));
        used = (int2)(min(used.x, own.x), max(used.y, own.y));
        crossings += own.y - own.x;
    }
    if (crossings)
        merge_bounds(bounds, minima, maxima, used, crossings);
}

/* A work-group for each segment of each group of rays. */
__kernel void find_boxes(__global const ray *rays, int4 size, __global int8 *boxes)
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
        plane_stack stack = image_stack(size, axis);
        ((__global bounding_box *)boxes)[box_index(axis)] =
            box_around(bounds[axis], stack, part_of(stack, own_segment(), SEGMENTS));
    }
}
