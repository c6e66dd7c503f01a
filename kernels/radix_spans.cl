/* One pass of the radix sort on a CPU, where a work-item loops over a span of the items. Counting
 * leaves a number for each digit and then each span; scanned, they say where each span's items of
 * each digit go. */

#ifdef SKL_KERNEL_count_spans
__kernel void skl_count_spans(SKL_PARAMETERS SKL_PASS_PARAMETERS, __global uint *seen)
{
    SKL_BIND
    const skl_array from = SKL_ARRAY(from);
    const ulong own = get_global_id(0), end = min((own + 1) * span, count);
    ulong counts[SKL_DIGITS];
    for (uint digit = 0; digit < SKL_DIGITS; digit++)
        counts[digit] = 0;
    skl_bits ones = 0, zeros = 0;
    for (ulong i = own * span; i < end; i++) {
        const skl_bits key = skl_read_key(SKL_ARGUMENTS from, i);
        counts[skl_digit(key, shift)]++;
        ones |= key;
        zeros |= ~key;
    }
    if (seen) {
        SKL_ADD_KEY_BITS(seen, ones, zeros);
    }
    for (uint digit = 0; digit < SKL_DIGITS; digit++)
        offsets[digit * get_global_size(0) + own] = counts[digit];
}
#endif

#ifdef SKL_KERNEL_scatter_spans
__kernel void skl_scatter_spans(SKL_PARAMETERS SKL_PASS_PARAMETERS, SKL_ARRAY_PARAMETERS(to))
{
    SKL_BIND
    const skl_array from = SKL_ARRAY(from), to = SKL_ARRAY(to);
    const ulong own = get_global_id(0), end = min((own + 1) * span, count);
    ulong targets[SKL_DIGITS];
    for (uint digit = 0; digit < SKL_DIGITS; digit++)
        targets[digit] = offsets[digit * get_global_size(0) + own];
    for (ulong i = own * span; i < end; i++) {
        skl_item item;
        skl_read(from, i, &item);
        skl_write(to, targets[skl_digit(skl_key_of(SKL_ARGUMENTS item), shift)]++, item);
    }
}
#endif
