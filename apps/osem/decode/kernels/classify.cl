/* What kind of record this is, and whether it tells the time. */

/* Records are little-endian, and their fields need not be aligned. Keep this a loop: a filter or a
 * scan inlines a function without one 32 times, which takes NVIDIA's compiler a second. */
static ulong load(__global const uchar *at, uint size)
{
    ulong bits = 0;
    for (uint k = 0; k < size; k++)
        bits |= (ulong)at[k] << 8 * k;
    return bits;
}

static uint load32(__global const uchar *at)
{
    return (uint)load(at, 4);
}

static __global const uchar *record_at(__global const ulong *part, const record_layout *layout,
                                       uint record)
{
    return (__global const uchar *)(part + PART_HEADER_WORDS) + (ulong)record * layout->size;
}

/* Sets the time, in ms plus 1, if the record has one. */
static record_kind classify(__global const uchar *record, const record_layout *layout, ulong *time)
{
    if (layout->encoding == ENCODING_MMR) {
        /* The top bits are 01 for a prompt, 00 for a delayed event and 100 for a time. */
        uint word = load32(record);
        if (word >> 29 == 4)
            *time = (word & 0x1fffffff) + 1;
        return word >> 31 ? RECORD_OTHER : word >> 30 ? RECORD_PROMPT : RECORD_DELAYED;
    }
    if (layout->encoding == ENCODING_SAFIR) {
        /* They are 00 for a prompt, 01 for a delayed event and 1 for a time of 48 bits. */
        ulong word = load(record, 8);
        if (word >> 63)
            *time = (word & 0xffffffffffffUL) + 1;
        return word >> 63 ? RECORD_OTHER : word >> 62 ? RECORD_DELAYED : RECORD_PROMPT;
    }
    if (layout->starts_with_time)
        *time = (ulong)load32(record) + 1;
    return RECORD_PROMPT;
}
