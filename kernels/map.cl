/* Map and zip: out[i] is f at index i. Without a function, it stores the input, which is how a view
 * becomes a vector.
 *
 * Each kernel calls the function at one place only. A compiler could optimise two calls
 * differently, and an element's bits would then depend on where it lies in its part. */

#ifndef SKL_F
#define SKL_F SKL_X
#define SKL_RETURNS 1
typedef skl_x skl_result;
#endif

#ifdef SKL_KERNEL_map_packets
#if SKL_LONG_INDEX
typedef ulong skl_index;
#else
typedef uint skl_index;
#endif

/* For GPUs. Each work-item takes one packet. It moves that in whole words, unless the packet is the
 * short last one or some array is not aligned. */
__kernel void skl_map_packets(SKL_PARAMETERS __global skl_result *out, ulong out_at, ulong count)
{
    SKL_BIND
    const skl_index item =
        (skl_index)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    const skl_index first = item * SKL_PACK, left = (skl_index)count - first;
    if (first >= (skl_index)count)
        return;
    bool whole = SKL_PACK == 1 || (left >= SKL_PACK && skl_is_aligned(SKL_ARGUMENTS first));
#if SKL_RETURNS
    SKL_PACKET(skl_result, results);
    out += out_at + first;
    whole = whole && (SKL_PACK == 1 || SKL_IS_ALIGNED(skl_result, out));
#endif

    skl_packet packet;
    const skl_packet *skl_from = &packet;
    if (whole)
        skl_load_whole(SKL_ARGUMENTS first, &packet);
    else
        skl_load_some(SKL_ARGUMENTS first, count, &packet);

    const int length = min(left, (skl_index)SKL_PACK);
#pragma unroll
    for (int skl_k = 0; skl_k < SKL_PACK; skl_k++) {
        const ulong skl_i = first + skl_k;
        if (skl_k == 0 || skl_k < length)
#if SKL_RETURNS
            results[skl_k] =
#endif
                SKL_F(SKL_FROM_PACKET);
    }

#if SKL_RETURNS
    if (whole) {
        SKL_MOVE(skl_result, __global, out, __private, results)
    } else {
#pragma unroll
        for (int k = 0; k < SKL_PACK; k++)
            if (k < length)
                out[k] = results[k];
    }
#endif
}
#endif

#ifdef SKL_KERNEL_map_spans
/* For CPUs. Each work-item loops over `span` elements. */
__kernel void skl_map_spans(SKL_PARAMETERS __global skl_result *restrict out, ulong out_at,
                            ulong count, ulong span)
{
    SKL_BIND
    SKL_BIND_OUTPUT(out + out_at)
    const ulong first = get_global_id(0) * span, end = min(first + span, count);
    SKL_VECTOR_LOOP
    for (ulong skl_i = first; skl_i < end; skl_i++)
#if SKL_RETURNS
        out[out_at + skl_i] =
#endif
            SKL_F(SKL_DIRECTLY);
}
#endif
