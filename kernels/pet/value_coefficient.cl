/* Back-projects a ray whose coefficient is too large for the projectors, straight into the 64-bit
 * sums. */
INLINE void back_project_directly(const ray *lor, float coefficient, int4 size, int weighting,
                                  __global ulong *sums)
{
    plane_stack stack = image_stack(size, main_axis(lor->planes));
    int2 range = planes_within(lor->planes, (int2)(0, stack.planes));
    for (int plane = range.x; plane < range.y; plane++) {
        footprint foot = footprint_at(lor, plane, weighting);
        for (int corner = 0; corner < 4; corner++) {
            int row = foot.row + corner / 2, column = foot.column + corner % 2;
            float2 pair = corner / 2 ? foot.weights.zw : foot.weights.xy;
            long addend = (long)rint((corner % 2 ? pair.y : pair.x) * coefficient);
            if (in_plane(stack, row, column))
                atom_add(&sums[voxel_at(stack, plane, row, column)], (ulong)addend);
        }
    }
}

/* The coefficient of a ray in skl_pet_back: its line's value times 2^bits. It is 0 if the value's
 * magnitude is outside this pass's range, or if the ray has been back-projected here. The ray's
 * sort entry leads to its line, of which this device has `count`. */
static float coefficient_of_value(uint2 entry, __global const ray *own,
                                  __global const float *values, uint count, float min_magnitude,
                                  float limit, int bits, int4 size, int weighting,
                                  __global ulong *sums)
{
    float value = entry.y < count ? values[entry.y] : 0;
    float coefficient =
        fabs(value) >= min_magnitude && fabs(value) < limit ? ldexp(value, bits) : 0;
    if (fabs(coefficient) < COEFFICIENT_LIMIT)
        return coefficient;
    ray lor = *own;
    back_project_directly(&lor, coefficient, size, weighting, sums);
    return 0;
}
