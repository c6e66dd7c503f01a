/* into[i] = into[i], if it is kept, joined in order with element i of each row. A work-item takes
 * SKL_SPAN elements. */
__kernel void skl_merge(__global skl_value *into, ulong into_at, uint keeps_old,
                        __global const skl_value *rows, uint row_count, ulong count)
{
    into += into_at;
    const ulong first = get_global_id(0) * SKL_SPAN, end = min(first + SKL_SPAN, count);
    for (ulong i = first; i < end; i++) {
        skl_value total = rows[i];
        if (keeps_old)
            total = SKL_OP(into[i], total);
        for (uint row = 1; row < row_count; row++)
            total = SKL_OP(total, rows[row * count + i]);
        into[i] = total;
    }
}
