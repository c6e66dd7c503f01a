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

/* An event's amount is the scale over its expected count. The greatest of `peaks` becomes the
 * greatest amount, or infinity if shares were used; positive floats are in the same order as their
 * bits. */
float amount_of_event(ulong index, __global const ray *rays, ulong first, uint capacity,
                      __global const float *partial_sums, int4 size, int form, float scale,
                      float ceiling, __global const float *image, __global ulong *sums,
                      __global ulong *shares, __global float *peaks)
{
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
    atomic_max((__global uint *)peaks + slot % PEAK_SLOTS, as_uint(peak));
    return amount;
}
