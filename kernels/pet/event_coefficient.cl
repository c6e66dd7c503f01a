/* The step of an OSEM update between its forward and its back projection: an event's coefficient is
 * the scale over its expected count. lib/pet/osem.c explains the scale and the limits. */

/* Back-projects a ray whose coefficient is too large for the projectors, straight into the 64-bit
 * sums.
 *
 * An addend of addend_limit or more could overflow even those. It arises only where the expected
 * count, and so the voxel, is far fainter than the image. It then goes to `fractions`, multiplied
 * by the voxel's value: that is the fraction of the event that the voxel explains, which is 1 at
 * most. Returns whether any addend went there. */
INLINE bool back_project_directly(const ray *lor, float expected, int4 size, int weighting,
                                  float scale, float addend_limit, __global const float *image,
                                  __global ulong *sums, __global ulong *fractions)
{
    plane_stack stack = image_stack(size, main_axis(lor->planes));
    int2 range = planes_within(lor->planes, (int2)(0, stack.planes));
    bool used_fractions = false;
    for (int plane = range.x; plane < range.y; plane++) {
        footprint foot = footprint_at(lor, plane, weighting);
        for (int corner = 0; corner < 4; corner++) {
            int row = foot.row + corner / 2, column = foot.column + corner % 2;
            float2 pair = corner / 2 ? foot.weights.zw : foot.weights.xy;
            float ratio = (corner % 2 ? pair.y : pair.x) / expected;
            if (!(ratio > 0 && in_plane(stack, row, column)))
                continue;
            uint voxel = voxel_at(stack, plane, row, column);
            if (ratio * scale < addend_limit) {
                atom_add(&sums[voxel], (ulong)(ratio * scale + 0.5f));
            } else if (image[voxel] > 0) {
                atom_add(&fractions[voxel], (ulong)(ratio * image[voxel] * addend_limit + 0.5f));
                used_fractions = true;
            }
        }
    }
    return used_fractions;
}

/* The power of two that gives a typical event a coefficient of about 2^TYPICAL_COEFFICIENT_BITS, or
 * 0 if the image is not valid. `summary` has the image's maximum, its sum, and its number of
 * negative or NaN voxels.
 *
 * A typical voxel is taken to be sqrt(mean * max), and a typical line to cross `side` of them. With
 * shape = side^2 / voxels, the square of that line's projection is shape * sum * max. Mantissas and
 * exponents are multiplied apart, so that this cannot overflow. The result depends on the image
 * alone, so a resumed run gets the same; and it needs only products, which all devices round
 * alike. */
INLINE float scale_for(float4 summary, float shape)
{
    if (summary.z > 0 || isinf(summary.x))
        return 0;
    int max_bits, sum_bits, bits = 0;
    float square = shape * frexp(summary.x, &max_bits) * frexp(summary.y, &sum_bits);
    if (isnormal(summary.x) && isnormal(summary.y))
        bits = (ilogb(square) + max_bits + sum_bits) >> 1;
    return as_float((clamp(TYPICAL_COEFFICIENT_BITS + bits, -MAX_SCALE_BITS, MAX_SCALE_BITS) + 127)
                    << 23);
}

/* The coefficient that the back projector is to use for one slot of the batch, which is 0 if the
 * ray has been back-projected here. If `scale` is 0, it is chosen from the image.
 *
 * The host learns two things from `statistics`. The maximum of their x is the largest coefficient,
 * or infinity if `fractions` was used; an integer maximum finds it, as positive floats are in the
 * same order as their bits. The very first y is the scale. */
static float coefficient_of_event(ulong index, __global const ray *rays, ulong first, uint capacity,
                                  __global const float *partial_sums, int4 size, int weighting,
                                  __global const float4 *image_summary, float shape, float scale,
                                  float addend_limit, __global const float *image,
                                  __global ulong *sums, __global ulong *fractions,
                                  __global float4 *statistics)
{
    scale = scale > 0 ? scale : scale_for(*image_summary, shape);
    if (index == 0)
        ((__global float *)statistics)[1] = scale;
    size_t slot = index - first;
    float expected = whole_sum(partial_sums, slot, capacity) + additive_term(&rays[slot]);
    float coefficient = rays[slot].planes && expected >= FLT_MIN ? scale / expected : 0;
    float max_coefficient = min(coefficient, FLT_MAX);
    if (coefficient >= min(COEFFICIENT_LIMIT, addend_limit)) {
        ray lor = rays[slot];
        if (back_project_directly(&lor, expected, size, weighting, scale, addend_limit, image, sums,
                                  fractions))
            max_coefficient = INFINITY;
        coefficient = 0;
    }
    atomic_max((__global uint *)(statistics + slot % STATISTICS_SLOTS), as_uint(max_coefficient));
    return coefficient;
}
