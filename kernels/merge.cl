/* Combines up to eight arrays, the terms, element by element and from left to right:
 * out[i] = term0[i] op term1[i] op ... Term n starts term<n>_at bytes into its buffer. It is the
 * vector's old contents, the device's own copy, another device's copy where it has arrived, or the
 * result of an earlier launch. The output may be one of the terms.
 *
 * A work-item takes SKL_SPAN elements. On a CPU they follow each other. On a GPU they are a
 * work-group apart. With two terms, a GPU also loads all of them before it stores any, to keep more
 * loads in flight. */
#define SKL_TERM_PARAMETER(n) __global const char *term##n, ulong term##n##_at
#define SKL_TERM(n, i) ((__global const skl_value *)(term##n + term##n##_at))[i]
#define SKL_JOIN(n, total, i) \
    if (terms > n)            \
    total = SKL_OP(total, SKL_TERM(n, i))
#define SKL_FOLD(total, i)     \
    total = SKL_TERM(0, i);    \
    SKL_JOIN(1, total, i);     \
    if (terms > 2) {           \
        SKL_JOIN(2, total, i); \
        SKL_JOIN(3, total, i); \
        SKL_JOIN(4, total, i); \
        SKL_JOIN(5, total, i); \
        SKL_JOIN(6, total, i); \
        SKL_JOIN(7, total, i); \
    }

__kernel void skl_merge(SKL_TERM_PARAMETER(0), SKL_TERM_PARAMETER(1), SKL_TERM_PARAMETER(2),
                        SKL_TERM_PARAMETER(3), SKL_TERM_PARAMETER(4), SKL_TERM_PARAMETER(5),
                        SKL_TERM_PARAMETER(6), SKL_TERM_PARAMETER(7), uint terms,
                        __global skl_value *out, ulong out_at, ulong count)
{
    out += out_at;
#if SKL_GPU
    const ulong step = get_local_size(0);
    const ulong first = get_group_id(0) * step * SKL_SPAN + get_local_id(0);
    skl_value totals[SKL_SPAN];
    if (terms == 2 && first + (SKL_SPAN - 1) * step < count) {
#pragma unroll
        for (uint k = 0; k < SKL_SPAN; k++)
            totals[k] = SKL_OP(SKL_TERM(0, first + k * step), SKL_TERM(1, first + k * step));
#pragma unroll
        for (uint k = 0; k < SKL_SPAN; k++)
            out[first + k * step] = totals[k];
        return;
    }
#else
    const ulong step = 1, first = get_global_id(0) * SKL_SPAN;
#endif
    for (ulong i = first; i < min(first + SKL_SPAN * step, count); i += step) {
        skl_value total;
        SKL_FOLD(total, i)
        out[i] = total;
    }
}
