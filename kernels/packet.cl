/* Reads the input and the other streams (lib/skeleton/glue.h), which are the arrays that a kernel
 * reads by index. Most templates list this file first.
 *
 * skl_x_at gives one element of the input. To read faster on a GPU, a work-item loads a packet of
 * SKL_PACK consecutive elements of every stream, in words of up to 16 bytes, and skl_x_in then
 * computes the input's elements from that. */

#ifndef SKL_PACK
#define SKL_PACK 1
#endif

/* The two choices for AT in SKL_X(AT) and SKL_F(AT). The first reads a stream from global memory,
 * and needs the variable skl_i in scope. The second takes element skl_k of the packet skl_from. */
#define SKL_DIRECTLY(name) name[skl_i]
#define SKL_FROM_PACKET(name) skl_from->name[skl_k]
#define SKL_PACKET(type, name) type name[SKL_PACK] __attribute__((aligned(16)))

#define SKL_FIELD(type, name) SKL_PACKET(type, name);
typedef struct {
    SKL_STREAMS(SKL_FIELD)
    char unused; /* a struct cannot be empty, and there may be no streams */
} skl_packet;

typedef uint4 __attribute__((may_alias)) skl_word16;
typedef uint2 __attribute__((may_alias)) skl_word8;
typedef uint __attribute__((may_alias)) skl_word4;

/* The width of the words in which a packet moves, or 1 if it moves element by element. */
#define SKL_BYTES(type) (sizeof(type) * SKL_PACK)
#define SKL_WIDTH(type)                     \
    (!SKL_GPU || SKL_BYTES(type) > 256 ? 1  \
     : SKL_BYTES(type) % 16 == 0       ? 16 \
     : SKL_BYTES(type) % 8 == 0        ? 8  \
     : SKL_BYTES(type) % 4 == 0        ? 4  \
                                       : 1)
#define SKL_IS_ALIGNED(type, pointer) ((size_t)(pointer) % SKL_WIDTH(type) == 0)

#define SKL_MOVE_AS(word, count, to_space, to, from_space, from)     \
    _Pragma("unroll") for (int skl_w = 0; skl_w < (count); skl_w++)( \
        (to_space word *)(to))[skl_w] = ((from_space const word *)(from))[skl_w]

/* Copies one packet between two address spaces. Both addresses must satisfy SKL_IS_ALIGNED. */
#define SKL_MOVE(type, to_space, to, from_space, from)                                 \
    if (SKL_WIDTH(type) == 16) {                                                       \
        SKL_MOVE_AS(skl_word16, SKL_BYTES(type) / 16, to_space, to, from_space, from); \
    } else if (SKL_WIDTH(type) == 8) {                                                 \
        SKL_MOVE_AS(skl_word8, SKL_BYTES(type) / 8, to_space, to, from_space, from);   \
    } else if (SKL_WIDTH(type) == 4) {                                                 \
        SKL_MOVE_AS(skl_word4, SKL_BYTES(type) / 4, to_space, to, from_space, from);   \
    } else {                                                                           \
        SKL_MOVE_AS(type, SKL_PACK, to_space, to, from_space, from);                   \
    }

/* Whether the packets that start at an index, and so all later ones, can be loaded whole. */
SKL_INLINE bool skl_is_aligned(SKL_PARAMETERS ulong skl_i)
{
#define SKL_AND_ALIGNED(type, name) &&SKL_IS_ALIGNED(type, name + skl_i)
    return true SKL_STREAMS(SKL_AND_ALIGNED);
}

SKL_INLINE void skl_load_whole(SKL_PARAMETERS ulong skl_i, skl_packet *skl_to){
#define SKL_LOAD_WHOLE(type, name) SKL_MOVE(type, __private, skl_to->name, __global, name + skl_i)
    SKL_STREAMS(SKL_LOAD_WHOLE)}

/* Loads the elements below `skl_end`, at any alignment. */
SKL_INLINE void skl_load_some(SKL_PARAMETERS ulong skl_i, ulong skl_end, skl_packet *skl_to)
{
#define SKL_LOAD_ONE(type, name) skl_to->name[skl_k] = name[skl_i + skl_k];
#pragma unroll
    for (int skl_k = 0; skl_k < SKL_PACK; skl_k++)
        if (skl_i + skl_k < skl_end) {
            SKL_STREAMS(SKL_LOAD_ONE)
        }
}

#ifdef SKL_X
SKL_INLINE skl_x skl_x_at(SKL_PARAMETERS ulong skl_i)
{
    return SKL_X(SKL_DIRECTLY);
}

/* Element skl_k of a packet, which has index skl_i. */
SKL_INLINE skl_x skl_x_in(SKL_PARAMETERS const skl_packet *skl_from, int skl_k, ulong skl_i)
{
    return SKL_X(SKL_FROM_PACKET);
}
#endif

/* Where entry i of an array in local memory lies. The gaps keep the work-items of a warp in
 * different banks when they read with a stride that is a power of two. */
#define SKL_PADDED(i) ((i) + (i) / 32 + (i) / 1024)

/* Asks for the next loop to be vectorised. The pragma also allows the compiler to reorder sums
 * across iterations, which could change what a function adds up through a pointer. So the host sets
 * SKL_INDEPENDENT only if no function writes through one. */
#if defined(SKL_INDEPENDENT) && SKL_INDEPENDENT && defined(__clang__)
#define SKL_VECTOR_LOOP _Pragma("clang loop vectorize(enable)")
#else
#define SKL_VECTOR_LOOP
#endif

/* For a kernel whose output pointer is `restrict`. No argument may point into the output, but a
 * stream may be the output itself. This makes that stream's pointer derive from the output's, as
 * `restrict` demands. */
#ifdef SKL_IN_PLACE
#define SKL_BIND_OUTPUT(start) SKL_IN_PLACE = (start);
#else
#define SKL_BIND_OUTPUT(start)
#endif
