/* What the kernels of the radix sort share: where items are read and written, and their digits.
 * lib/skeleton/radix.h describes the method, and radix.c gives the settings.
 *
 * With SKL_PAIRS, an item is a value tagged with an integer key. The first pass reads keys and
 * values from two arrays, the columns, and the last pass writes them to two others. In between they
 * stay together as items. */

#define SKL_PAIRS (SKL_COLUMN_BYTES > 0)
#if SKL_LONG_OFFSETS
typedef ulong skl_offset;
#else
typedef uint skl_offset;
#endif

/* The digit is the key's byte that starts at bit `shift`. */
SKL_INLINE uint skl_digit(skl_bits key, uint shift)
{
    return (uint)(key >> shift) % SKL_DIGITS;
}

/* ---- Arrays ---- */

/* The widest word that divides an item. Buffers are aligned for any of these. */
#if SKL_ITEM_BYTES % 16 == 0
typedef uint4 __attribute__((may_alias)) skl_word;
#elif SKL_ITEM_BYTES % 8 == 0
typedef uint2 __attribute__((may_alias)) skl_word;
#elif SKL_ITEM_BYTES % 4 == 0
typedef uint __attribute__((may_alias)) skl_word;
#elif SKL_ITEM_BYTES % 2 == 0
typedef ushort __attribute__((may_alias)) skl_word;
#else
typedef uchar skl_word;
#endif

/* A column's keys may be wider than an item's, if their upper half is known to be 0. */
#if SKL_COLUMN_BYTES == 8
typedef ulong skl_column_key;
#else
typedef skl_bits skl_column_key;
#endif
/* Flipping the sign bit makes a signed key order like an unsigned one. It is 0 for other keys. */
#define SKL_SIGN_BIT ((skl_bits)SKL_KEY_IS_SIGNED << (8 * SKL_KEY_BYTES - 1))

/* Items, or else two columns. With SKL_POSITIONS, a source's values are its positions. */
typedef struct {
    __global skl_item *items;
    __global skl_column_key *keys;
    __global skl_x *values;
    ulong position; /* of the first */
    bool has_columns;
} skl_array;

/* An array among a kernel's parameters, and the same as a value. */
#if SKL_PAIRS
#define SKL_ARRAY_PARAMETERS(name)                                                          \
    __global skl_item *name##_items, ulong name##_at, __global skl_column_key *name##_keys, \
        ulong name##_keys_at, __global skl_x *name##_values, ulong name##_values_at
#define SKL_ARRAY(name)                                                  \
    ((skl_array){name##_items + name##_at, name##_keys + name##_keys_at, \
                 name##_values + name##_values_at, 0, name##_keys != 0})
#else
#define SKL_ARRAY_PARAMETERS(name) __global skl_item *SKL_RESTRICT name##_items, ulong name##_at
#define SKL_ARRAY(name) ((skl_array){name##_items + name##_at})
#endif

/* Only a sort of one tile may work in place. */
#ifdef SKL_KERNEL_sort_tile
#define SKL_RESTRICT
#else
#define SKL_RESTRICT restrict
#endif

/* No function here returns a struct, because Oclgrind cannot run what that is inlined to. */
SKL_INLINE void skl_advance(skl_array *array, ulong count)
{
    array->items += count;
    array->keys += count;
    array->values += count;
    array->position += count;
}

SKL_INLINE skl_bits skl_read_key(SKL_PARAMETERS skl_array from, ulong i)
{
    return from.has_columns ? (skl_bits)from.keys[i] ^ SKL_SIGN_BIT
                            : skl_key_of(SKL_ARGUMENTS from.items[i]);
}

#if SKL_PAIRS
SKL_INLINE void skl_read_pair(skl_array from, ulong i, skl_item *item)
{
    item->key = (skl_bits)from.keys[i] ^ SKL_SIGN_BIT;
#if SKL_POSITIONS
    item->element = from.position + i;
#else
    item->element = from.values[i];
#endif
}

SKL_INLINE void skl_write_pair(skl_array to, ulong i, skl_item item)
{
    to.keys[i] = (skl_bits)(item.key ^ SKL_SIGN_BIT);
    to.values[i] = item.element;
}
#endif

SKL_INLINE void skl_read(skl_array from, ulong i, skl_item *item)
{
#if SKL_PAIRS
    if (from.has_columns)
        skl_read_pair(from, i, item);
    else
#endif
        *item = from.items[i];
}

SKL_INLINE void skl_write(skl_array to, ulong i, skl_item item)
{
#if SKL_PAIRS
    if (to.has_columns)
        skl_write_pair(to, i, item);
    else
#endif
        to.items[i] = item;
}

/* ---- Passes ---- */

/* A span is the items of one work-group, or of one work-item on a CPU. `shift` is the first bit of
 * the pass's digit. */
#define SKL_PASS_PARAMETERS \
    SKL_ARRAY_PARAMETERS(from), ulong count, ulong span, uint shift, __global skl_offset *offsets

/* A count can also find the bits that are 1 in some key, and those that are 0 in some key. It ORs
 * them into SKL_KEY_WORDS words: the low and the high half of each. */
#define SKL_ADD_BITS(word, bits) \
    if (bits)                    \
    atomic_or(&(word), bits)
#define SKL_ADD_KEY_BITS(words, ones, zeros)             \
    SKL_ADD_BITS(words[0], (uint)(ones));                \
    SKL_ADD_BITS(words[1], (uint)((ulong)(ones) >> 32)); \
    SKL_ADD_BITS(words[2], (uint)(zeros));               \
    SKL_ADD_BITS(words[3], (uint)((ulong)(zeros) >> 32))
