/* Fills the bytes [first, end) of a buffer with a pattern that repeats every 128 bytes, counted
 * from the buffer's start. Work-items step through the buffer in words of 16 bytes. Their number is
 * a multiple of 8, so each meets only one of the pattern's 8 words. */
typedef struct {
    uchar bytes[128];
} skl_pattern;

__kernel void skl_fill(__global uchar *out, ulong first, ulong end, skl_pattern pattern)
{
    ulong at = (first / 16 + get_global_id(0)) * 16;
    const uchar16 word = vload16(at % 128 / 16, pattern.bytes);
    for (; at < end; at += get_global_size(0) * 16)
        if (at >= first && at + 16 <= end)
            *(__global uint4 *)(out + at) = as_uint4(word);
        else
            for (ulong byte = max(at, first); byte < min(at + 16, end); byte++)
                out[byte] = pattern.bytes[byte % 128];
}
