/* From two points to a ray. Which axis is the main one, and which planes are in, are yes-or-no
 * questions, so they are answered in double precision where the device has it. */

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

INLINE real index_of(const lattice *grid, int axis, real3 point, real is_point)
{
    real row[4];
    for (int i = 0; i < 4; i++)
        row[i] = (real)grid->coarse[axis][i] + grid->fine[axis][i];
    return row[0] * point.x + row[1] * point.y + row[2] * point.z + row[3] * is_point;
}

INLINE real3 indices_of(const lattice *grid, real3 point, real is_point)
{
    return (real3)(index_of(grid, 0, point, is_point), index_of(grid, 1, point, is_point),
                   index_of(grid, 2, point, is_point));
}

INLINE stack lattice_stack(const lattice *grid, int axis)
{
    return stack_along((int3)(grid->size[0], grid->size[1], grid->size[2]),
                       (int3)(grid->stride[0], grid->stride[1], grid->stride[2]), axis);
}

/* Narrows a range of planes to a little more than those where a cross axis is in the image. */
INLINE real2 near_image(real2 range, real at_zero, real slope, int side)
{
    if (fabs(slope) < 0x1p-20f)
        return at_zero > -2 && at_zero < side + 1 ? range : (real2)(1, 0);
    real a = (-1 - at_zero) / slope, b = (side - at_zero) / slope;
    return (real2)(max(range.x, floor(min(a, b))), min(range.y, ceil(max(a, b))));
}

INLINE bool touches(const ray *lor, stack view, int plane)
{
    long row = crossing(lor->u, lor->du, plane) >> 32;
    long column = crossing(lor->v, lor->dv, plane) >> 32;
    return row >= -1 && row < view.rows && column >= -1 && column < view.columns;
}

INLINE long nearest(real value)
{
    return (long)floor(value + 0.5f);
}

/* The ray's term is what its weights must be multiplied by to give a_ij. */
INLINE ray ray_between(const lattice *grid, float3 from, float3 to, float tof)
{
    const ray miss = {0};
    real3 point = (real3)(from.x, from.y, from.z), travel = (real3)(to.x, to.y, to.z) - point;
    real3 start = indices_of(grid, point, 1), span = indices_of(grid, travel, 0);
    int axis = fabs(span.y) > fabs(span.x) * (1 + SLACK) ? 1 : 0;
    if (fabs(span.z) > fabs(axis ? span.y : span.x) * (1 + SLACK))
        axis = 2;
    start = ALONG(start, axis);
    span = ALONG(span, axis);
    stack view = lattice_stack(grid, axis);
    real step = sqrt(dot(travel, travel)) / fabs(span.x);
    real2 slope = span.yz / span.x, at_zero = start.yz - slope * start.x;
    if (!(step > 0 && step < FLT_MAX && fabs(at_zero.x) + fabs(at_zero.y) < 0x1p20f))
        return miss;

    ray lor = miss;
    real2 range = (real2)(min(start.x, start.x + span.x), max(start.x, start.x + span.x));
    lor.enter = max(range.x, (real)-1);
    lor.leave = min(range.y, (real)view.planes);
    lor.term = step;
    if (grid->form & FORM_TOF) {
        if (!isfinite(tof))
            return miss;
        real center = start.x + span.x / 2 + (span.x > 0 ? tof : -tof) / step;
        /* A narrower Gaussian could fall between two planes, and the event would be lost. */
        real sigma = max(grid->tof_sigma / step, (real)0.5f);
        range = (real2)(max(range.x, center - 3 * sigma), min(range.y, center + 3 * sigma));
        lor.tof_center = center;
        lor.tof_rate = TOF_RATE_PER_SIGMA / sigma;
        lor.term = 1 / (sigma * (2.50662827f * 0.9973f));
    }
    if (grid->form & FORM_SIDDON) {
        /* Follow the lowest point in each slab, and count from the voxels' lower faces. */
        at_zero += (1 - fabs(slope)) / 2;
        range = (real2)(floor(range.x + 0.5f), ceil(range.y - 0.5f));
    } else {
        range = (real2)(ceil(range.x - 100 * SLACK), floor(range.y + 100 * SLACK));
    }
    range = (real2)(max(range.x, (real)0), min(range.y, (real)(view.planes - 1)));
    range = near_image(range, at_zero.x, slope.x, view.rows);
    range = near_image(range, at_zero.y, slope.y, view.columns);
    if (!(range.x <= range.y))
        return miss;

    lor.u = nearest(at_zero.x * 0x1p32f);
    lor.v = nearest(at_zero.y * 0x1p32f);
    lor.du = nearest(slope.x * 0x1p30f);
    lor.dv = nearest(slope.y * 0x1p30f);
    int first = range.x, last = range.y;
    while (first <= last && !touches(&lor, view, first))
        first++;
    while (first <= last && !touches(&lor, view, last))
        last--;
    lor.planes = first | (last + 1 - first) << 14 | (uint)axis << 30;
    return first <= last ? lor : miss;
}
