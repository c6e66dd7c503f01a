/* Back-projects a ray that is too heavy for the projectors. An addend past the ceiling means a
 * voxel far fainter than the rest. It goes to `shares` instead, as the part of the event that the
 * voxel explains, which is 1 at most. Returns whether any did. */
INLINE bool spread_heavy(const ray *lor, float expected, int4 size, int form, float scale,
                         float ceiling, __global const float *image, __global ulong *sums,
                         __global ulong *shares)
{
    stack view = image_stack(size, main_axis(lor->planes));
    int2 range = planes_within(lor->planes, (int2)(0, view.planes));
    bool shared = false;
    for (int plane = range.x; plane < range.y; plane++) {
        footprint print = footprint_at(lor, plane, form);
        for (int corner = 0; corner < 4; corner++) {
            int row = print.row + corner / 2, column = print.column + corner % 2;
            float2 pair = corner / 2 ? print.weights.zw : print.weights.xy;
            float error = (corner % 2 ? pair.y : pair.x) / expected;
            if (!(error > 0 && in_plane(view, row, column)))
                continue;
            uint voxel = voxel_at(view, plane, row, column);
            if (error * scale < ceiling) {
                atom_add(&sums[voxel], (ulong)(error * scale + 0.5f));
            } else if (image[voxel] > 0) {
                atom_add(&shares[voxel], (ulong)(error * image[voxel] * ceiling + 0.5f));
                shared = true;
            }
        }
    }
    return shared;
}

/* The power of two that gives a line through an image at its level the usual amount, or 0 for an
 * image that is not valid. The level is the geometric mean of its mean and its greatest value, so
 * the square of that line's sum is shape * sum * max. The scale depends on the image alone, so that
 * a resumed run has the same, and needs only products, which all devices round alike. */
INLINE float scale_for(float4 summary, float shape)
{
    if (summary.z > 0 || isinf(summary.x))
        return 0;
    int max_bits, sum_bits, bits = 0;
    float square = shape * frexp(summary.x, &max_bits) * frexp(summary.y, &sum_bits);
    if (isnormal(summary.x) && isnormal(summary.y))
        bits = (ilogb(square) + max_bits + sum_bits) >> 1;
    return as_float((clamp(USUAL_AMOUNT + bits, -120, 120) + 127) << 23);
}

/* An event's amount is the scale over its expected count. A scale of 0 stands for that of the
 * image's level. Among the outcomes, the greatest x becomes the greatest amount, or infinity if
 * shares were used; positive floats are in the same order as their bits. The first y becomes the
 * scale. */
float amount_of_event(ulong index, __global const ray *rays, ulong first, uint capacity,
                      __global const float *partial_sums, int4 size, int form,
                      __global const float4 *level, float shape, float scale, float ceiling,
                      __global const float *image, __global ulong *sums, __global ulong *shares,
                      __global float4 *outcomes)
{
    scale = scale > 0 ? scale : scale_for(*level, shape);
    if (index == 0)
        ((__global float *)outcomes)[1] = scale;
    size_t slot = index - first;
    float expected = whole_sum(partial_sums, slot, capacity) + rays[slot].term;
    float amount = rays[slot].planes && expected >= FLT_MIN ? scale / expected : 0;
    float peak = min(amount, FLT_MAX);
    if (amount >= min(LIGHT_LIMIT, ceiling)) {
        ray lor = rays[slot];
        if (spread_heavy(&lor, expected, size, form, scale, ceiling, image, sums, shares))
            peak = INFINITY;
        amount = 0;
    }
    atomic_max((__global uint *)(outcomes + slot % OUTCOME_SLOTS), as_uint(peak));
    return amount;
}
