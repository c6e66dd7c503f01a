/* Joins, element by element and in order: the old contents if there are any, and then the rows. The
 * device's own copy stands before row `own_row`, unless that is past them all; the result replaces
 * it. A work-item takes SKL_SPAN elements. */
__kernel void skl_merge(__global skl_value *own, ulong own_at, __global const skl_value *old,
                        ulong old_at, __global const skl_value *rows, ulong row_length,
                        uint row_count, uint own_row, ulong count)
{
    own += own_at;
    const uint terms = row_count + (own_row <= row_count);
    const ulong first = get_global_id(0) * SKL_SPAN, end = min(first + SKL_SPAN, count);
    for (ulong i = first; i < end; i++) {
        skl_value total = own_row == 0 ? own[i] : rows[i];
        if (old)
            total = SKL_OP(old[old_at + i], total);
        for (uint term = 1; term < terms; term++)
            total = SKL_OP(
                total, term == own_row ? own[i] : rows[(term - (term > own_row)) * row_length + i]);
        own[i] = total;
    }
}
