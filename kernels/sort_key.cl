/* The items that a sort moves, and their keys as bits that order like unsigned integers. With
 * SKL_TAGGED an item carries its key, and otherwise f computes the key whenever it is needed. */

#if SKL_KEY_BYTES == 8
typedef ulong skl_bits;
#elif SKL_KEY_BYTES == 4
typedef uint skl_bits;
#elif SKL_KEY_BYTES == 2
typedef ushort skl_bits;
#else
typedef uchar skl_bits;
#endif

#if SKL_TAGGED
typedef struct {
    skl_x element;
    skl_bits key;
} skl_item;
#else
typedef skl_x skl_item;
#endif

/* A compiler that was told that there are no NaNs must not see where a key's bits come from. */
#if defined(__FAST_RELAXED_MATH__) || __FINITE_MATH_ONLY__
#define SKL_OPAQUE volatile
#else
#define SKL_OPAQUE
#endif

#ifdef SKL_F
/* Maps a key to bits that have the same order. A signed integer gets its sign bit flipped. A real's
 * bits are a sign and a magnitude, so the magnitude is added to the middle of the range, or
 * subtracted from it. Thus -0 equals +0. All NaNs are equal, and come after infinity. */
SKL_INLINE skl_bits skl_ordered(skl_result key)
{
    const skl_bits sign = (skl_bits)1 << (8 * SKL_KEY_BYTES - 1);
#if SKL_KEY_IS_SIGNED
    return (skl_bits)key ^ sign;
#elif SKL_KEY_IS_UNSIGNED
    return key;
#else
#if SKL_KEY_BYTES == 8
    const SKL_OPAQUE skl_bits bits = as_ulong(key);
    const skl_bits infinity = 0x7ff0000000000000;
#else
    const SKL_OPAQUE skl_bits bits = as_uint(key);
    const skl_bits infinity = 0x7f800000;
#endif
    const skl_bits size = bits & ~sign;
    return size > infinity ? ~(skl_bits)0 : bits & sign ? sign - size : sign + size;
#endif
}
#endif

SKL_INLINE skl_bits skl_key_of(SKL_PARAMETERS skl_item item)
{
#if SKL_TAGGED
    return item.key;
#else
    return skl_ordered(SKL_F(SKL_DIRECTLY, item));
#endif
}

#ifdef SKL_KERNEL_tag
__kernel void skl_tag(SKL_PARAMETERS __global skl_item *items, ulong items_at, ulong count)
{
    SKL_BIND
    const ulong skl_i = get_global_id(0);
    if (skl_i >= count)
        return;
    skl_item item;
    item.element = SKL_X(SKL_DIRECTLY);
    item.key = skl_ordered(SKL_F(SKL_DIRECTLY, item.element));
    items[items_at + skl_i] = item;
}
#endif

#ifdef SKL_KERNEL_untag
__kernel void skl_untag(__global const skl_item *items, ulong items_at, __global skl_x *out,
                        ulong out_at, ulong count)
{
    const ulong i = get_global_id(0);
    if (i < count)
        out[out_at + i] = items[items_at + i].element;
}
#endif

#ifdef SKL_KERNEL_search
/* Replaces each key by the number of sorted items below it or, with equal ones, not above it. */
__kernel void skl_search(SKL_PARAMETERS __global const skl_item *items, ulong items_at, ulong count,
                         uint with_equal, __global ulong *keys, ulong key_count)
{
    SKL_BIND
    const ulong i = get_global_id(0);
    if (i >= key_count)
        return;
    ulong low = 0, high = count;
    while (low < high) {
        const ulong middle = low + (high - low) / 2;
        const ulong key = skl_key_of(SKL_ARGUMENTS items[items_at + middle]);
        if (key < keys[i] || (with_equal && key == keys[i]))
            low = middle + 1;
        else
            high = middle;
    }
    keys[i] = low;
}
#endif
