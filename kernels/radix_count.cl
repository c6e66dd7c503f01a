/* Counts the digits for a radix sort on a GPU. A group of SKL_DIGITS work-items counts one span of
 * the items in local memory.
 *
 * With SKL_LOOKS_BACK, one launch counts every byte of the keys, since the passes only move the
 * items and so do not change those counts. It leaves a row for each byte in `offsets`, which says
 * where each digit's items start. That is the running sum of all groups' counts, and equals the sum
 * of each group's running sums. So every group scans its own counts and adds the result to the row,
 * and no second kernel is needed.
 *
 * Otherwise it counts one byte, and leaves a number for each digit and then each span, for the host
 * to scan. */

#define SKL_KEYS_IN_FLIGHT 8

/* With look-back, each digit has 32 counters, one in each bank of local memory. Column c counts
 * byte c % SKL_KEY_BYTES. The lanes of a warp take the bytes in different orders, so that they are
 * always in different columns, and never wait for each other. */
#define SKL_COLUMNS (SKL_LOOKS_BACK ? 32 : 1)
#define SKL_COUNTED_BYTES (SKL_LOOKS_BACK ? SKL_KEY_BYTES : 1)

SKL_INLINE void skl_count_key(skl_bits key, __local uint *counts)
{
#pragma unroll
    for (uint turn = 0; turn < SKL_COUNTED_BYTES; turn++) {
        const uint column = (get_local_id(0) ^ turn) % SKL_COLUMNS;
        const uint digit = skl_digit(key, column % SKL_COUNTED_BYTES * 8);
        atomic_inc(&counts[digit * SKL_COLUMNS + column]);
    }
}

#if SKL_LOOKS_BACK
/* Work-item d adds up the columns of digit d. Each starts at another column, to avoid bank
 * conflicts. */
SKL_INLINE void skl_add_starts(SKL_PARAMETERS __local const uint *counts,
                               __local skl_group_memory *memory, __global skl_offset *starts)
{
    const uint digit = get_local_id(0);
#pragma unroll 1
    for (uint byte = 0; byte < SKL_KEY_BYTES; byte++) {
        uint of_digit = 0, all;
        for (uint column = byte; column < SKL_COLUMNS; column += SKL_KEY_BYTES)
            of_digit +=
                counts[digit * SKL_COLUMNS + (column + digit * SKL_KEY_BYTES) % SKL_COLUMNS];
        const skl_offset start = skl_group_scan(SKL_ARGUMENTS of_digit, memory, &all);
#if SKL_LONG_OFFSETS
        atom_add(&starts[byte * SKL_DIGITS + digit], start);
#else
        atomic_add(&starts[byte * SKL_DIGITS + digit], start);
#endif
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
#endif

SKL_GROUP_KERNEL skl_count_tiles(SKL_PARAMETERS SKL_PASS_PARAMETERS, __global uint *seen)
{
    SKL_BIND
    __local uint counts[SKL_DIGITS * SKL_COLUMNS], seen_here[SKL_KEY_WORDS];
    const uint item = get_local_id(0), length = min(span, count - get_group_id(0) * span);
    skl_array from = SKL_ARRAY(from);
    skl_advance(&from, get_group_id(0) * span);
    for (uint column = 0; column < SKL_COLUMNS; column++)
        counts[column * SKL_GROUP + item] = 0;
    if (item < SKL_KEY_WORDS)
        seen_here[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    skl_bits ones = 0, zeros = 0;
    for (uint first = item; first < length; first += SKL_KEYS_IN_FLIGHT * SKL_GROUP) {
        skl_bits keys[SKL_KEYS_IN_FLIGHT];
#pragma unroll
        for (uint row = 0; row < SKL_KEYS_IN_FLIGHT; row++)
            keys[row] = skl_read_key(SKL_ARGUMENTS from, min(first + row * SKL_GROUP, length - 1));
#pragma unroll
        for (uint row = 0; row < SKL_KEYS_IN_FLIGHT; row++) {
            if (first + row * SKL_GROUP < length)
                skl_count_key(SKL_LOOKS_BACK ? keys[row] : keys[row] >> shift, counts);
            ones |= keys[row];
            zeros |= ~keys[row];
        }
    }
    if (seen) {
        SKL_ADD_KEY_BITS(seen_here, ones, zeros);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (seen && item < SKL_KEY_WORDS)
        SKL_ADD_BITS(seen[item], seen_here[item]);
#if SKL_LOOKS_BACK
    __local skl_group_memory memory;
    skl_add_starts(SKL_ARGUMENTS counts, &memory, offsets);
#else
    offsets[item * get_num_groups(0) + get_group_id(0)] = counts[item];
#endif
}
