/* Operations in which the work-items of a warp or a work-group cooperate. A warp is 32 consecutive
 * work-items, and a lane is one of them.
 *
 * Each operation has a version in NVIDIA's inline assembly, and a portable one that uses local
 * memory and barriers. Because of those barriers, all work-items of a group must reach these
 * functions together. */

#define SKL_WARPS ((SKL_GROUP + 31) / 32)
#define SKL_IN_PTX (SKL_PTX && SKL_GROUP >= 32)

/* A value as 32-bit words. */
#define SKL_WORDS ((sizeof(skl_value) + 3) / 4)
typedef union {
    skl_value value;
    uint words[SKL_WORDS];
} skl_words;

typedef struct {
#if !SKL_IN_PTX
    skl_value lanes[SKL_GROUP];
#endif
    skl_value warps[SKL_WARPS];
} skl_group_memory;

#if SKL_IN_PTX

SKL_INLINE void skl_warp_barrier(void)
{
    __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

/* The value of the lane `distance` below this one; the lowest lanes get their own. */
SKL_INLINE skl_value skl_from_lower_lane(skl_value value, uint distance)
{
    skl_words moved = {.words = {0}};
    moved.value = value;
#pragma unroll
    for (int w = 0; w < SKL_WORDS; w++)
        __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, 0xffffffff;"
                         : "=r"(moved.words[w])
                         : "r"(moved.words[w]), "r"(distance));
    return moved.value;
}

/* An exclusive scan: the fold of the lower lanes' values. Each step doubles the number of lanes
 * that `value` covers. */
SKL_INLINE skl_value skl_warp_scan(SKL_PARAMETERS skl_value value, __local skl_group_memory *memory)
{
    const uint lane = get_local_id(0) % 32;
#pragma unroll
    for (uint distance = 1; distance < 32; distance *= 2) {
        const skl_value lower = skl_from_lower_lane(value, distance);
        if (lane >= distance)
            value = SKL_OP(lower, value);
    }
    value = skl_from_lower_lane(value, 1);
    return lane > 0 ? value : SKL_IDENTITY;
}

/* Returns a bit for each lane whose byte equals this lane's, from one vote on each bit of the byte.
 * It is also a warp barrier. NVIDIA's assembler can run out of predicate registers on many of
 * these, unless a barrier of the group comes between them and any loop that lanes leave at
 * different times. */
SKL_INLINE uint skl_warp_match(uint byte, __local uchar *bytes)
{
    uint same = ~0u;
#pragma unroll
    for (uint bit = 1; bit < 256; bit *= 2) {
        uint agreeing;
        __asm__ volatile("{ .reg .pred set;\n"
                         "and.b32 %0, %1, %2;\n"
                         "setp.ne.u32 set, %0, 0;\n"
                         "vote.sync.ballot.b32 %0, set, 0xffffffff;\n"
                         "@!set not.b32 %0, %0; }"
                         : "=&r"(agreeing)
                         : "r"(byte), "r"(bit));
        same &= agreeing;
    }
    skl_warp_barrier();
    return same;
}

/* Replaces one byte of a word. It is in assembly to hide from the compiler where the byte went,
 * which would otherwise keep each byte in a register of its own. */
SKL_INLINE uint skl_insert_byte(uint word, uint byte, uint index)
{
    const uint selector = 0x3210 + ((4 - index) << 4 * index);
    __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(word) : "r"(byte), "r"(selector));
    return word;
}

/* A short sleep for a loop that polls global memory, so that it leaves the cache to other
 * groups. */
SKL_INLINE void skl_pause(void)
{
    __asm__ volatile("nanosleep.u32 200;");
}

#else

SKL_INLINE void skl_warp_barrier(void)
{
    barrier(CLK_LOCAL_MEM_FENCE);
}

SKL_INLINE skl_value skl_warp_scan(SKL_PARAMETERS skl_value value, __local skl_group_memory *memory)
{
    const uint item = get_local_id(0);
    memory->lanes[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    skl_value before = SKL_IDENTITY;
    for (uint lower = item / 32 * 32; lower < item; lower++)
        before = SKL_OP(before, memory->lanes[lower]);
    return before;
}

/* `bytes` is aligned for words. A warp barrier must come before the next call. */
SKL_INLINE uint skl_warp_match(uint byte, __local uchar *bytes)
{
    const uint item = get_local_id(0);
    bytes[item] = byte;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint same = 0;
    for (uint word = 0; word < 8; word++) {
        const uchar4 four = ((__local const uchar4 *)bytes)[item / 32 * 8 + word];
        same |= ((four.x == byte) | (four.y == byte) << 1 | (four.z == byte) << 2 |
                 (uint)(four.w == byte) << 3)
                << 4 * word;
    }
    return same;
}

SKL_INLINE uint skl_insert_byte(uint word, uint byte, uint index)
{
    return (word & ~(255u << 8 * index)) | byte << 8 * index;
}

SKL_INLINE void skl_pause(void)
{
}

#endif

/* An exclusive scan over the work-group. Returns the fold of the lower work-items' values, and
 * gives that of all in `total`. Each warp scans by itself, and then every work-item folds the
 * warps' totals. A barrier must come before the next call. */
SKL_INLINE skl_value skl_group_scan(SKL_PARAMETERS skl_value value,
                                    __local skl_group_memory *memory, skl_value *total)
{
    const uint item = get_local_id(0);
    const skl_value in_warp = skl_warp_scan(SKL_ARGUMENTS value, memory);
    if (item % 32 == 31 || item == SKL_GROUP - 1)
        memory->warps[item / 32] = SKL_OP(in_warp, value);
    barrier(CLK_LOCAL_MEM_FENCE);
    skl_value before = SKL_IDENTITY, all = memory->warps[0];
    for (uint warp = 1; warp < SKL_WARPS; warp++) {
        if (warp == item / 32)
            before = all;
        all = SKL_OP(all, memory->warps[warp]);
    }
    *total = all;
    return SKL_OP(before, in_warp);
}
