/* All-pairs, for one chunk of y. Work-item i folds f(x[i], y[j]) over the chunk, from left to
 * right. It starts from totals[i] if it `continues` an earlier chunk, and otherwise from the
 * identity. A work-group copies y to local memory SKL_TILE elements at a time, so that it reads
 * each from global memory once. Work-items past the end of x only help with that. */
SKL_GROUP_KERNEL skl_all_pairs(SKL_PARAMETERS ulong count, __global const skl_parameter1 *y,
                               ulong y_at, ulong y_count, uint continues,
                               __global skl_value *totals)
{
    SKL_BIND
    __local skl_parameter1 staged[SKL_TILE];
    const ulong skl_i = get_global_id(0);
    const bool works = skl_i < count;
    skl_x own;
    skl_value total = SKL_IDENTITY;
    if (works) {
        own = SKL_X(SKL_DIRECTLY);
        if (continues)
            total = totals[skl_i];
    }
    for (ulong first = 0; first < y_count; first += SKL_TILE) {
        const uint length = min(y_count - first, (ulong)SKL_TILE);
        for (uint j = get_local_id(0); j < length; j += SKL_GROUP)
            staged[j] = y[y_at + first + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (works) {
#pragma unroll 4
            for (uint j = 0; j < length; j++)
                total = SKL_OP(total, SKL_F(SKL_DIRECTLY, own, staged[j]));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (works)
        totals[skl_i] = total;
}
