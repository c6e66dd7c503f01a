/* Stores a ray's forward projection in the place of its line, which the ray's sort entry gives.
 * This device has `count` lines; any further slots are padding. */
static void store_total(uint2 entry, ulong index, __global const float *partial_sums, ulong first,
                        uint capacity, __global float *totals, uint count)
{
    if (entry.y < count)
        totals[entry.y] = whole_sum(partial_sums, index - first, capacity);
}
