/* Turns a line between two points into a ray, for trace.cl. A rounding error here could change the
 * main axis, or drop a whole plane, so the work is done in double precision where the device has
 * it. SLACK keeps a line that is exactly on such a boundary from falling to either side by
 * chance. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 real2;
typedef double3 real3;
#define SLACK 1e-12
#else
typedef float real;
typedef float2 real2;
typedef float3 real3;
#define SLACK 0
#endif

/* World coordinates to voxel indices. is_point is 1 for a point, and 0 for a direction. */
INLINE real index_of(const image_geometry *grid, int axis, real3 point, real is_point)
{
    real row[4];
    for (int i = 0; i < 4; i++)
        row[i] = (real)grid->affine_high[axis][i] + grid->affine_low[axis][i];
    return row[0] * point.x + row[1] * point.y + row[2] * point.z + row[3] * is_point;
}

INLINE real3 indices_of(const image_geometry *grid, real3 point, real is_point)
{
    return (real3)(index_of(grid, 0, point, is_point), index_of(grid, 1, point, is_point),
                   index_of(grid, 2, point, is_point));
}

INLINE plane_stack geometry_stack(const image_geometry *grid, int axis)
{
    return stack_along((int3)(grid->size[0], grid->size[1], grid->size[2]),
                       (int3)(grid->stride[0], grid->stride[1], grid->stride[2]), axis);
}

/* Shrinks a range of planes, both ends included, to a little more than those in which u or v is
 * inside the image. That coordinate is at_zero + slope * plane, and the image has `side` voxels
 * along it. */
INLINE real2 near_image(real2 range, real at_zero, real slope, int side)
{
    if (fabs(slope) < 0x1p-20f)
        return at_zero > -2 && at_zero < side + 1 ? range : (real2)(1, 0);
    real a = (-1 - at_zero) / slope, b = (side - at_zero) / slope;
    return (real2)(max(range.x, floor(min(a, b))), min(range.y, ceil(max(a, b))));
}

/* Whether any voxel of the ray's footprint in this plane is inside the image. */
INLINE bool touches(const ray *lor, plane_stack stack, int plane)
{
    long row = crossing(lor->u, lor->du, plane) >> 32;
    long column = crossing(lor->v, lor->dv, plane) >> 32;
    return row >= -1 && row < stack.rows && column >= -1 && column < stack.columns;
}

INLINE long nearest(real value)
{
    return (long)floor(value + 0.5f);
}

/* The ray of a line, or a miss, which is all zeros, if the line touches no voxel or is not finite.
 * The ray's weights times its multiplier are a_ij. */
INLINE ray ray_between(const image_geometry *grid, float3 from, float3 to, float tof)
{
    const ray miss = {0};
    real3 point = (real3)(from.x, from.y, from.z), travel = (real3)(to.x, to.y, to.z) - point;
    real3 start = indices_of(grid, point, 1), span = indices_of(grid, travel, 0);
    int axis = fabs(span.y) > fabs(span.x) * (1 + SLACK) ? 1 : 0;
    if (fabs(span.z) > fabs(axis ? span.y : span.x) * (1 + SLACK))
        axis = 2;
    start = MAIN_AXIS_FIRST(start, axis);
    span = MAIN_AXIS_FIRST(span, axis);
    plane_stack stack = geometry_stack(grid, axis);
    /* The line's length from one plane to the next, in mm. From here on, x is the main axis. */
    real step = sqrt(dot(travel, travel)) / fabs(span.x);
    real2 slope = span.yz / span.x, at_zero = start.yz - slope * start.x;
    if (!(step > 0 && step < FLT_MAX && fabs(at_zero.x) + fabs(at_zero.y) < 0x1p20f))
        return miss;

    ray lor = miss;
    real2 range = (real2)(min(start.x, start.x + span.x), max(start.x, start.x + span.x));
    lor.enter = max(range.x, (real)-1);
    lor.leave = min(range.y, (real)stack.planes);
    lor.multiplier = step;
    if (grid->weighting & WEIGHTING_TOF) {
        if (!isfinite(tof))
            return miss;
        real center = start.x + span.x / 2 + (span.x > 0 ? tof : -tof) / step;
        /* A narrower Gaussian could fall between two planes, and the event would be lost. */
        real sigma = max(grid->tof_sigma / step, (real)0.5f);
        range = (real2)(max(range.x, center - 3 * sigma), min(range.y, center + 3 * sigma));
        lor.tof_center = center;
        lor.tof_rate = TOF_RATE_PER_SIGMA / sigma;
        /* The area of a Gaussian within three sigma is 0.9973 sigma sqrt(2 pi). */
        lor.multiplier = 1 / (sigma * (2.50662827f * 0.9973f));
    }
    if (grid->weighting & WEIGHTING_SIDDON) {
        /* Siddon's u and v follow the line's lowest point within each plane's thickness, and count
         * from the voxels' lower faces, not from their centres. */
        at_zero += (1 - fabs(slope)) / 2;
        range = (real2)(floor(range.x + 0.5f), ceil(range.y - 0.5f));
    } else {
        range = (real2)(ceil(range.x - 100 * SLACK), floor(range.y + 100 * SLACK));
    }
    range = (real2)(max(range.x, (real)0), min(range.y, (real)(stack.planes - 1)));
    range = near_image(range, at_zero.x, slope.x, stack.rows);
    range = near_image(range, at_zero.y, slope.y, stack.columns);
    if (!(range.x <= range.y))
        return miss;

    /* The range is still a little too wide. It is trimmed with the integers that the projectors
     * use, so that they agree with it exactly. */
    lor.u = nearest(at_zero.x * 0x1p32f);
    lor.v = nearest(at_zero.y * 0x1p32f);
    lor.du = nearest(slope.x * 0x1p30f);
    lor.dv = nearest(slope.y * 0x1p30f);
    int first = range.x, last = range.y;
    while (first <= last && !touches(&lor, stack, first))
        first++;
    while (first <= last && !touches(&lor, stack, last))
        last--;
    lor.planes = first | (last + 1 - first) << 14 | (uint)axis << 30;
    return first <= last ? lor : miss;
}
