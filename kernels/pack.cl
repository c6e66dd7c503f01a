/* Packs the elements that a list of indices names into a parcel, or unpacks them from it. An
 * element is `width` words of the type skl_word, and a work-item moves one word. Offsets are in
 * words. */
__kernel void skl_move_indexed(__global skl_word *elements, ulong elements_at,
                               __global const ulong *indices, ulong indices_at,
                               __global skl_word *parcel, ulong parcel_at, ulong words, uint width,
                               uint unpacks)
{
    const ulong i = get_global_id(0);
    if (i >= words)
        return;
    const ulong element = width == 1 ? i : i / width;
    const ulong word = elements_at + indices[indices_at + element] * width + (i - element * width);
    if (unpacks)
        elements[word] = parcel[parcel_at + i];
    else
        parcel[parcel_at + i] = elements[word];
}
