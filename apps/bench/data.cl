/* Makes and checks data without any skeleton. It follows patterns.cl. */

/* A double is put together from the float's fields, so that devices without double precision can
 * build this. 896 is the difference between the two exponents' biases. */
ulong element_bits(int element, int value)
{
    uint bits = element == ELEMENT_UINT ? (uint)value : as_uint((float)value * PATTERN_UNIT);
    if (element != ELEMENT_DOUBLE || value == 0)
        return bits;
    return (ulong)(bits >> 31) << 63 | (((ulong)(bits & 0x7FFFFFFF) << 29) + (896UL << 52));
}

__kernel void generate(int element, int pattern, ulong first, ulong count, ulong offset,
                       __global uint *data)
{
    ulong place = get_global_id(0);
    if (place >= count)
        return;
    ulong bits = element_bits(element, pattern_value(pattern, first + place, 0));
    if (element == ELEMENT_DOUBLE)
        ((__global ulong *)data)[offset + place] = bits;
    else
        data[offset + place] = (uint)bits;
}

/* Each work-item sums up a run of the data, or of the pattern if there is one. Elements that lack
 * a bit of the mask are left out. */
__kernel void summarise(int element, int pattern, ulong side, ulong mask, ulong count, ulong offset,
                        __global const uint *data, __global summary *summaries)
{
    ulong run = (count + get_global_size(0) - 1) / get_global_size(0);
    ulong start = get_global_id(0) * run;
    summary total = {0, 1, 0, 0, 0, 0, 0};
    for (ulong place = start; place < min(start + run, count); place++) {
        ulong bits;
        if (pattern != PATTERN_NONE)
            bits = element_bits(element, pattern_value(pattern, place, side));
        else if (element == ELEMENT_DOUBLE)
            bits = ((__global const ulong *)data)[offset + place];
        else
            bits = data[offset + place];
        if ((bits & mask) == mask)
            total = summary_join(total, summary_of(bits));
    }
    summaries[get_global_id(0)] = total;
}

/* It starts exactly one work-item for each element. */
__kernel void copy(__global const uint4 *from, __global uint4 *to)
{
    to[get_global_id(0)] = from[get_global_id(0)];
}
