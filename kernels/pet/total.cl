/* Puts a ray's forward projection in the place of its line. A device has `count` lines. */
void store_total(uint2 ticket, ulong index, __global const float *partial_sums, ulong first,
                 uint capacity, __global float *totals, uint count)
{
    if (ticket.y < count)
        totals[ticket.y] = whole_sum(partial_sums, index - first, capacity);
}
