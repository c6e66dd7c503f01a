/* Back-projects a ray that is too heavy for the projectors. */
INLINE void spread_heavy(const ray *lor, float amount, int4 size, int form, __global ulong *sums)
{
    stack view = image_stack(size, main_axis(lor->planes));
    int2 range = planes_within(lor->planes, (int2)(0, view.planes));
    for (int plane = range.x; plane < range.y; plane++) {
        footprint print = footprint_at(lor, plane, form);
        for (int corner = 0; corner < 4; corner++) {
            int row = print.row + corner / 2, column = print.column + corner % 2;
            float2 pair = corner / 2 ? print.weights.zw : print.weights.xy;
            long counts = (long)rint((corner % 2 ? pair.y : pair.x) * amount);
            if (in_plane(view, row, column))
                atom_add(&sums[voxel_at(view, plane, row, column)], (ulong)counts);
        }
    }
}

/* The amount of the line that a ticket leads to, or 0 if its magnitude is outside this pass's
 * range. A device has `count` lines, and a value of 1 is 2^bits counts. */
float amount_of_value(uint2 ticket, __global const ray *own, __global const float *values,
                      uint count, float least, float limit, int bits, int4 size, int form,
                      __global ulong *sums)
{
    float value = ticket.y < count ? values[ticket.y] : 0;
    float amount = fabs(value) >= least && fabs(value) < limit ? ldexp(value, bits) : 0;
    if (fabs(amount) < LIGHT_LIMIT)
        return amount;
    ray lor = *own;
    spread_heavy(&lor, amount, size, form, sums);
    return 0;
}
