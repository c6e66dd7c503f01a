/* A ray's weights, plane by plane. Every projector is built on this file. */

/* Which path takes an event depends on its neighbours, so all paths must round alike. */
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define INLINE static __attribute__((always_inline))
#define ray skl_pet_ray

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

/* An image as a stack of planes. u counts a plane's rows and v its columns. */
typedef struct {
    int planes, rows, columns;
    uint plane_stride, row_stride, column_stride;
} stack;

/* (x, y, z) as (main axis, u, v). */
#define ALONG(xyz, axis) ((axis) == 0 ? (xyz) : (axis) == 1 ? (xyz).yxz : (xyz).zyx)

INLINE stack stack_along(int3 size, int3 stride, int axis)
{
    size = ALONG(size, axis);
    stride = ALONG(stride, axis);
    stack view = {size.x, size.y, size.z, stride.x, stride.y, stride.z};
    return view;
}

/* Of an image on the model's grid. */
INLINE stack image_stack(int4 size, int axis)
{
    return stack_along(size.xyz, (int3)(size.y * size.z, size.z, 1), axis);
}

INLINE uint voxel_at(stack view, int plane, int row, int column)
{
    return plane * view.plane_stride + row * view.row_stride + column * view.column_stride;
}

INLINE bool in_plane(stack view, int row, int column)
{
    return (uint)row < (uint)view.rows && (uint)column < (uint)view.columns;
}

/* The planes from x up to y, not included, of one of `parts` even parts. */
INLINE int2 part_of(stack view, int part, int parts)
{
    return (int2)(view.planes * part / parts, view.planes * (part + 1) / parts);
}

INLINE int2 planes_within(uint planes, int2 range)
{
    int first = first_plane(planes);
    return (int2)(max(first, range.x), min(first + plane_count(planes), range.y));
}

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
INLINE float bell(float x)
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

INLINE float4 joseph_weights(uint u, uint v)
{
    float a = as_float(u >> 9 | 0x3f800000) - 1, b = as_float(v >> 9 | 0x3f800000) - 1;
    return (float4)(1 - a, 1 - a, a, a) * (float4)(1 - b, b, 1 - b, b);
}

/* The parts of a plane's slab, from 0 to 1, that a line spends in the lower voxel (x to y) and
 * the upper one (z to w) of a cross axis. */
INLINE float4 siddon_stays(uint fraction, int slope)
{
    float room = (float)~fraction + 1, travel = 4 * fabs((float)slope);
    float lower = room >= travel ? 1 : room / travel;
    return slope >= 0 ? (float4)(0, lower, lower, 1) : (float4)(1 - lower, 1, 0, 1 - lower);
}

INLINE float siddon_piece(const ray *lor, float2 in_u, float2 in_v, float face, int form)
{
    float start = max(max(in_u.x, in_v.x), lor->enter - face);
    float end = min(min(in_u.y, in_v.y), lor->leave - face);
    float piece = max(end - start, 0.f);
    if (!(form & FORM_TOF))
        return piece;
    float x = (face - lor->tof_center + 0.5f * (start + end)) * lor->tof_rate;
    return piece > 0 && fabs(x) <= 3 * TOF_RATE_PER_SIGMA ? piece * bell(x) : 0;
}

/* In a plane, both projectors touch at most the voxels (row, column) + (0, 0), (0, 1), (1, 0) and
 * (1, 1), any of which may lie just outside the image. Weights are 1 at most. */
typedef struct {
    int row, column;
    float4 weights;
} footprint;

INLINE footprint footprint_at(const ray *lor, int plane, int form)
{
    long u = crossing(lor->u, lor->du, plane), v = crossing(lor->v, lor->dv, plane);
    footprint print;
    print.row = u >> 32;
    print.column = v >> 32;
    if (form & FORM_SIDDON) {
        float4 in_u = siddon_stays(u, lor->du), in_v = siddon_stays(v, lor->dv);
        float face = plane - 0.5f;
        print.weights = (float4)(siddon_piece(lor, in_u.xy, in_v.xy, face, form),
                                 siddon_piece(lor, in_u.xy, in_v.zw, face, form),
                                 siddon_piece(lor, in_u.zw, in_v.xy, face, form),
                                 siddon_piece(lor, in_u.zw, in_v.zw, face, form));
    } else {
        print.weights = joseph_weights(u, v);
        if (form & FORM_TOF)
            print.weights *= bell((plane - lor->tof_center) * lor->tof_rate);
    }
    return print;
}

INLINE bool is_interior(stack view, footprint print)
{
    return (uint)print.row < (uint)view.rows - 1 && (uint)print.column < (uint)view.columns - 1;
}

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

INLINE float value_at(__global const float *image, stack view, int plane, int row, int column)
{
    return in_plane(view, row, column) ? image[voxel_at(view, plane, row, column)] : 0;
}

/* The forward projection over a range of planes, straight from the image. */
INLINE float sum_planes(const ray *lor, int2 range, stack view, __global const float *image,
                        int form)
{
    range = planes_within(lor->planes, range);
    float sum = 0;
    for (int plane = range.x; plane < range.y; plane++) {
        footprint print = footprint_at(lor, plane, form);
        int row = print.row, column = print.column;
        float4 values;
        if (is_interior(view, print)) {
            __global const float *near = image + voxel_at(view, plane, row, column);
            __global const float *far = near + view.row_stride;
            values = (float4)(near[0], near[view.column_stride], far[0], far[view.column_stride]);
        } else {
            values = (float4)(value_at(image, view, plane, row, column),
                              value_at(image, view, plane, row, column + 1),
                              value_at(image, view, plane, row + 1, column),
                              value_at(image, view, plane, row + 1, column + 1));
        }
        sum = add_blend(sum, print.weights, values);
    }
    return sum;
}

/* A ray's whole forward projection, from partial_sums[segment][slot]. */
INLINE float whole_sum(__global const float *partial_sums, size_t slot, size_t capacity)
{
    float sum = 0;
    for (int segment = 0; segment < SEGMENTS; segment++)
        sum += partial_sums[segment * capacity + slot];
    return sum;
}

/* A ray's amount is what it adds to a voxel of weight 1, in counts. The back projectors take
 * amounts of either sign whose magnitudes are below this. Sums wrap, as two's complement does. */
#define LIGHT_LIMIT 0x1p30f

INLINE int4 counts_of(footprint print, float amount)
{
#if SKL_PTX
    return convert_int4_rte(print.weights * amount);
#else
    float4 counts = print.weights * amount + (amount < 0 ? -0.5f : 0.5f);
    return (int4)((int)counts.x, (int)counts.y, (int)counts.z, (int)counts.w);
#endif
}
