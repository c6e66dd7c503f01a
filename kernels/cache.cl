/* Hints to a GPU's cache. Without the vendor's instructions, they change nothing. */

/* Asks for a line of memory to be brought into the cache that all groups share. */
SKL_INLINE void skl_prefetch(__global const void *address)
{
#if SKL_PTX
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

#ifdef SKL_X
typedef ulong __attribute__((may_alias)) skl_long_word;

/* As skl_x_at, for a kernel that reads each element once. The streams are loaded with the hint that
 * they may leave the cache first. That keeps the room for what a gather view reads at random. */
SKL_INLINE skl_x skl_x_once(SKL_PARAMETERS ulong skl_i)
{
#if SKL_PTX
#define SKL_LOAD_ONCE(type, name)                         \
    if (sizeof(type) == 4)                                \
        __asm__("ld.global.cs.b32 %0, [%1];"              \
                : "=r"(*(skl_word4 *)skl_loaded.name)     \
                : "l"(name + skl_i));                     \
    else if (sizeof(type) == 8)                           \
        __asm__("ld.global.cs.b64 %0, [%1];"              \
                : "=l"(*(skl_long_word *)skl_loaded.name) \
                : "l"(name + skl_i));                     \
    else                                                  \
        skl_loaded.name[0] = name[skl_i];

    skl_packet skl_loaded;
    SKL_STREAMS(SKL_LOAD_ONCE)
    return skl_x_in(SKL_ARGUMENTS & skl_loaded, 0, skl_i);
#else
    return skl_x_at(SKL_ARGUMENTS skl_i);
#endif
}
#endif
