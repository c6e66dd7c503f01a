/* Stands before every program on a device whose launches may be split into pieces (launch.c). It
 * makes the work-item functions answer for the whole range, so no kernel can tell that it was
 * split.
 *
 * Skelter has no other use for a launch's global offset, so a piece carries its position there.
 * In each dimension the offset is 0 for a whole range, and otherwise holds, from the top: the
 * number of work-groups in the whole range, the piece's number, and the base-2 logarithm of the
 * number of work-groups in a full piece. launch.c gives the widths of the last two. */
#define SKL_RANGE_FUNCTION static inline __attribute__((always_inline, unused)) size_t

SKL_RANGE_FUNCTION skl_whole_group_id(uint d)
{
    const ulong place = get_global_offset(d);
    const ulong piece = (place >> SKL_SHIFT_BITS) & ((1 << SKL_PIECE_BITS) - 1);
    return (piece << (place & ((1 << SKL_SHIFT_BITS) - 1))) + get_group_id(d);
}

SKL_RANGE_FUNCTION skl_whole_num_groups(uint d)
{
    const ulong place = get_global_offset(d);
    return place ? place >> (SKL_PIECE_BITS + SKL_SHIFT_BITS) : get_num_groups(d);
}

SKL_RANGE_FUNCTION skl_whole_global_id(uint d)
{
    return get_global_offset(d) ? skl_whole_group_id(d) * get_local_size(d) + get_local_id(d)
                                : get_global_id(d);
}

SKL_RANGE_FUNCTION skl_whole_global_size(uint d)
{
    return get_global_offset(d) ? skl_whole_num_groups(d) * get_local_size(d) : get_global_size(d);
}

SKL_RANGE_FUNCTION skl_whole_global_offset(uint d)
{
    return 0;
}

SKL_RANGE_FUNCTION skl_whole_linear_id(void)
{
    const size_t row = skl_whole_global_id(2) * skl_whole_global_size(1) + skl_whole_global_id(1);
    return row * skl_whole_global_size(0) + skl_whole_global_id(0);
}

#define get_group_id skl_whole_group_id
#define get_num_groups skl_whole_num_groups
#define get_global_id skl_whole_global_id
#define get_global_size skl_whole_global_size
#define get_global_offset skl_whole_global_offset
#if __OPENCL_C_VERSION__ >= 200
#define get_global_linear_id skl_whole_linear_id
#endif
#line 1
