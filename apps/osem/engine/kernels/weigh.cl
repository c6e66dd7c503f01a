/* Back-projects a line that is too heavy for the projectors. An addend past the ceiling means a
 * voxel far fainter than the rest. It goes to `shares` instead, as the part of the event that the
 * voxel explains, which is 1 at most. Returns whether any did. */
INLINE bool spread_heavy(const line *lor, float expected, const lattice *grid, quantum unit,
                         __global const float *image, __global ulong *sums, __global ulong *shares)
{
    stack view = stack_along(grid, main_axis(lor->planes));
    int2 range = planes_within(lor->planes, (int2)(0, view.planes));
    bool shared = false;
    for (int plane = range.x; plane < range.y; plane++) {
        footprint print = footprint_at(lor, plane, grid->form);
        for (int corner = 0; corner < 4; corner++) {
            int row = print.row + corner / 2, column = print.column + corner % 2;
            float2 pair = corner / 2 ? print.weights.zw : print.weights.xy;
            float error = (corner % 2 ? pair.y : pair.x) / expected;
            if (!(error > 0 && in_plane(view, row, column)))
                continue;
            uint voxel = voxel_at(view, plane, row, column);
            if (error * unit.per_unit < unit.ceiling) {
                atom_add(&sums[voxel], (ulong)(error * unit.per_unit + 0.5f));
            } else if (image[voxel] > 0) {
                atom_add(&shares[voxel], (ulong)(error * image[voxel] * unit.ceiling + 0.5f));
                shared = true;
            }
        }
    }
    return shared;
}

/* Turns forward projections into amounts. The greatest of `peaks` becomes the greatest amount, or
 * infinity if shares were used; positive floats are in the same order as their bits. */
__kernel void weigh_lines(__global const line *lines, __global const float *partial_sums,
                          lattice grid, quantum unit, __global const float *image,
                          __global ulong *sums, __global ulong *shares, __global float *amounts,
                          __global uint *peaks)
{
    size_t slot = get_global_id(0);
    float sum = whole_sum(partial_sums), expected = sum + lines[slot].term;
    float amount = lines[slot].planes && expected >= FLT_MIN ? unit.per_unit / expected : 0;
    float peak = min(amount, FLT_MAX);
    if (amount >= min(LIGHT_LIMIT, unit.ceiling)) {
        line lor = lines[slot];
        if (spread_heavy(&lor, expected, &grid, unit, image, sums, shares))
            peak = INFINITY;
        amount = 0;
    }
    amounts[slot] = amount;
    atomic_max(&peaks[slot % PEAK_SLOTS], as_uint(peak));
}
