/* Walks a ray through an image, plane by plane, and gives the weights of the voxels that it
 * touches. Every projector is built on this file; geometry.cl makes the rays.
 *
 * A ray's main axis is the one along which it passes the most voxels, and the image is taken as a
 * stack of planes across that axis. From one plane to the next, the ray then moves at most one
 * voxel sideways. So it touches at most 2 x 2 voxels of a plane, which with their weights are its
 * footprint. Positions are fixed-point integers, so all kernels agree on which voxels these are. */

/* Which code projects a ray depends on the rays that were sorted next to it, and so on the number
 * of devices. All of it must therefore round alike, and the compiler may not fuse a multiplication
 * with an addition in one place and leave them apart in another. */
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define INLINE static __attribute__((always_inline))
#define ray skl_pet_ray

/* These three unpack a ray's field `planes`. */
INLINE int first_plane(uint planes)
{
    return planes & 0x3fff;
}

INLINE int plane_count(uint planes)
{
    return planes >> 14 & 0x7fff;
}

INLINE int main_axis(uint planes)
{
    return planes >> 30;
}

/* The ray of an event needs no multiplier, and holds its additive term there instead, in the units
 * of its weights. A field of its own would make every ray larger. event_ray.cl derives the term. */
INLINE void set_additive_term(ray *lor, float term)
{
    lor->multiplier = term;
}

INLINE float additive_term(__global const ray *lor)
{
    return lor->multiplier;
}

/* An image as a stack of planes across one axis. A ray's u is a row of a plane, and its v a
 * column. */
typedef struct {
    int planes, rows, columns;
    uint plane_stride, row_stride, column_stride;
} plane_stack;

/* Reorders (x, y, z) to (main axis, u, v). */
#define MAIN_AXIS_FIRST(xyz, axis) ((axis) == 0 ? (xyz) : (axis) == 1 ? (xyz).yxz : (xyz).zyx)

INLINE plane_stack stack_along(int3 size, int3 stride, int axis)
{
    size = MAIN_AXIS_FIRST(size, axis);
    stride = MAIN_AXIS_FIRST(stride, axis);
    plane_stack stack = {size.x, size.y, size.z, stride.x, stride.y, stride.z};
    return stack;
}

/* The stack of an image on the model's grid, where z runs fastest. */
INLINE plane_stack image_stack(int4 size, int axis)
{
    return stack_along(size.xyz, (int3)(size.y * size.z, size.z, 1), axis);
}

INLINE uint voxel_at(plane_stack stack, int plane, int row, int column)
{
    return plane * stack.plane_stride + row * stack.row_stride + column * stack.column_stride;
}

INLINE bool in_plane(plane_stack stack, int row, int column)
{
    return (uint)row < (uint)stack.rows && (uint)column < (uint)stack.columns;
}

/* Cuts the planes into `parts` even parts, and gives one of them. Here and below, a range of planes
 * is an int2 that runs from x up to, but not including, y. */
INLINE int2 part_of(plane_stack stack, int part, int parts)
{
    return (int2)(stack.planes * part / parts, stack.planes * (part + 1) / parts);
}

/* The part of a range in which a ray touches the image. It is empty if x >= y. */
INLINE int2 planes_within(uint planes, int2 range)
{
    int first = first_plane(planes);
    return (int2)(max(first, range.x), min(first + plane_count(planes), range.y));
}

/* A ray's u or v in a plane, in 2^-32 voxels: the voxel is the high word, and the position within
 * it the low word. The slope is in 2^-30 voxels, hence the 4. */
INLINE long crossing(long at_zero, int slope, int plane)
{
#if SKL_PTX
    uint low;
    int high;
    __asm__("mad.lo.cc.s32 %0, %2, %3, %4; madc.hi.s32 %1, %2, %3, %5;"
            : "=&r"(low), "=r"(high)
            : "r"(slope), "r"(4 * plane), "r"((uint)at_zero), "r"((int)(at_zero >> 32)));
    return upsample(high, low);
#else
    return at_zero + 4 * (long)slope * plane;
#endif
}

/* 2^-(x^2), for x^2 up to 6.5. */
INLINE float gaussian_weight(float x)
{
#if SKL_PTX
    float power;
    __asm__("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(-x * x));
    return power;
#else
    /* The eighth power of a short series: exp2 is slow on CPUs, and native_exp2 may be coarse. */
    float z = x * x * (-M_LN2_F / 8), z2 = z * z;
    float low = (1 + z) + z2 * (1.f / 2 + z * (1.f / 6));
    float high = (1.f / 24 + z * (1.f / 120)) + z2 * (1.f / 720 + z * (1.f / 5040));
    float root = low + z2 * z2 * high;
    root *= root;
    root *= root;
    return root * root;
#endif
}

#define TOF_RATE_PER_SIGMA 0.84932180f /* sqrt(log2(e) / 2) */

/* Joseph's method interpolates bilinearly. u and v are fractions of a voxel, in 2^-32. Their top 23
 * bits become the mantissa of a float from 1 to 2, which spares a conversion. */
INLINE float4 joseph_weights(uint u, uint v)
{
    float a = as_float(u >> 9 | 0x3f800000) - 1, b = as_float(v >> 9 | 0x3f800000) - 1;
    return (float4)(1 - a, 1 - a, a, a) * (float4)(1 - b, b, 1 - b, b);
}

/* Siddon's method weighs a voxel by the length of the line within it. Let t run from 0 to 1 while
 * the line passes through one plane's thickness. Along u or v, the line is then in the lower of two
 * voxels for t from x to y of the result, and in the upper one for t from z to w. */
INLINE float4 siddon_intervals(uint fraction, int slope)
{
    float room = (float)~fraction + 1, travel = 4 * fabs((float)slope);
    float lower = room >= travel ? 1 : room / travel;
    return slope >= 0 ? (float4)(0, lower, lower, 1) : (float4)(1 - lower, 1, 0, 1 - lower);
}

/* The weight of the voxel that the line is in for t within both in_u and in_v, and between its own
 * ends. `face` is where t is 0 on the main axis. Time of flight is taken at the middle of that
 * piece, and cut at three sigma. */
INLINE float siddon_weight(const ray *lor, float2 in_u, float2 in_v, float face, int weighting)
{
    float start = max(max(in_u.x, in_v.x), lor->enter - face);
    float end = min(min(in_u.y, in_v.y), lor->leave - face);
    float piece = max(end - start, 0.f);
    if (!(weighting & WEIGHTING_TOF))
        return piece;
    float x = (face - lor->tof_center + 0.5f * (start + end)) * lor->tof_rate;
    return piece > 0 && fabs(x) <= 3 * TOF_RATE_PER_SIGMA ? piece * gaussian_weight(x) : 0;
}

/* In a plane, either method touches at most the voxels (row, column) + (0, 0), (0, 1), (1, 0) and
 * (1, 1), any of which may lie just outside the image. Weights are 1 at most. */
typedef struct {
    int row, column;
    float4 weights;
} footprint;

INLINE footprint footprint_at(const ray *lor, int plane, int weighting)
{
    long u = crossing(lor->u, lor->du, plane), v = crossing(lor->v, lor->dv, plane);
    footprint foot;
    foot.row = u >> 32;
    foot.column = v >> 32;
    if (weighting & WEIGHTING_SIDDON) {
        float4 in_u = siddon_intervals(u, lor->du), in_v = siddon_intervals(v, lor->dv);
        float face = plane - 0.5f;
        foot.weights = (float4)(siddon_weight(lor, in_u.xy, in_v.xy, face, weighting),
                                siddon_weight(lor, in_u.xy, in_v.zw, face, weighting),
                                siddon_weight(lor, in_u.zw, in_v.xy, face, weighting),
                                siddon_weight(lor, in_u.zw, in_v.zw, face, weighting));
    } else {
        foot.weights = joseph_weights(u, v);
        if (weighting & WEIGHTING_TOF)
            foot.weights *= gaussian_weight((plane - lor->tof_center) * lor->tof_rate);
    }
    return foot;
}

/* Whether all four voxels are inside the image. */
INLINE bool is_interior(plane_stack stack, footprint foot)
{
    return (uint)foot.row < (uint)stack.rows - 1 && (uint)foot.column < (uint)stack.columns - 1;
}

/* sum + dot(weights, values), in the one order that every forward projector of a device uses. */
INLINE float add_blend(float sum, float4 weights, float4 values)
{
#if SKL_GPU
    sum = fma(weights.y, values.y, fma(weights.x, values.x, sum));
    return fma(weights.w, values.w, fma(weights.z, values.z, sum));
#else
    float4 terms = weights * values;
    float2 halves = terms.xy + terms.zw;
    return sum + (halves.x + halves.y);
#endif
}

INLINE float value_at(__global const float *image, plane_stack stack, int plane, int row,
                      int column)
{
    return in_plane(stack, row, column) ? image[voxel_at(stack, plane, row, column)] : 0;
}

/* The forward projection over a range of planes, straight from the image. */
INLINE float sum_planes(const ray *lor, int2 range, plane_stack stack, __global const float *image,
                        int weighting)
{
    range = planes_within(lor->planes, range);
    float sum = 0;
    for (int plane = range.x; plane < range.y; plane++) {
        footprint foot = footprint_at(lor, plane, weighting);
        int row = foot.row, column = foot.column;
        float4 values;
        if (is_interior(stack, foot)) {
            __global const float *near = image + voxel_at(stack, plane, row, column);
            __global const float *far = near + stack.row_stride;
            values = (float4)(near[0], near[stack.column_stride], far[0], far[stack.column_stride]);
        } else {
            values = (float4)(value_at(image, stack, plane, row, column),
                              value_at(image, stack, plane, row, column + 1),
                              value_at(image, stack, plane, row + 1, column),
                              value_at(image, stack, plane, row + 1, column + 1));
        }
        sum = add_blend(sum, foot.weights, values);
    }
    return sum;
}

/* A ray's whole forward projection. The planes are cut into SEGMENTS parts, whose sums are in
 * partial_sums[segment][slot], and are always added in this order. */
INLINE float whole_sum(__global const float *partial_sums, size_t slot, size_t capacity)
{
    float sum = 0;
    for (int segment = 0; segment < SEGMENTS; segment++)
        sum += partial_sums[segment * capacity + slot];
    return sum;
}

/* Back projections are sums of integers, which come out the same in any order. A ray's coefficient
 * is what it adds to a voxel of weight 1, in the units of those integers. The back projectors take
 * coefficients of either sign whose magnitudes are below this limit. Negative sums are in two's
 * complement. */
#define COEFFICIENT_LIMIT 0x1p30f

/* What a ray adds to the four voxels, each rounded by itself. */
INLINE int4 addends_of(footprint foot, float coefficient)
{
#if SKL_PTX
    return convert_int4_rte(foot.weights * coefficient);
#else
    float4 addends = foot.weights * coefficient + (coefficient < 0 ? -0.5f : 0.5f);
    return (int4)((int)addends.x, (int)addends.y, (int)addends.z, (int)addends.w);
#endif
}
