/* How work is shaped for a device. The kernels use the same words.
 *
 *     packet  the `pack` consecutive elements that a GPU's work-item loads or stores at once, in
 *             16 bytes if it can
 *     row     one packet for each of the `group` work-items of a work-group, side by side
 *     tile    the `rows` consecutive rows that one work-group handles
 *     span    on a CPU, the consecutive elements that one work-item loops over
 */
#ifndef SKELETON_TILE_H
#define SKELETON_TILE_H

#include "device/device.h"

/* All three are powers of two. */
typedef struct {
    uint64_t group, pack, rows;
} tile_shape;

static inline uint64_t tile_length(tile_shape shape)
{
    return shape.group * shape.pack * shape.rows;
}

/* The elements in a packet, if the largest element that a kernel moves has `widest` bytes. */
uint64_t packet_length(size_t widest);

/* The shape for a kernel that keeps its tile in registers, as elements of `size` bytes that are
 * computed from ones of up to `widest` bytes. A costly function gets one element for each
 * work-item. */
tile_shape register_tile(size_t group, size_t size, size_t widest, bool is_costly);

/* The work-group size for kernels whose work-items are independent. */
size_t usual_group(const device *on);

/* The work-group size for kernels whose work-items share local memory: `wish`, or `otherwise` if
 * that is 0, cut down to a power of two that the device allows. */
size_t cooperative_group(const device *on, size_t wish, size_t otherwise);

/* The bytes of local memory that a template may declare, if `taken` bytes are in use already. */
uint64_t local_budget(const device *on, size_t taken);

/* Halves a shape's rows, and then its group, until it fits in `budget` bytes of local memory. The
 * kernel needs `per_packet` bytes for each packet of the tile, and `per_item` for each work-item. A
 * tile keeps at least two elements, since otherwise a pass of a reduction would make no
 * progress. */
skl_status tile_fit(const device *on, uint64_t budget, size_t per_packet, size_t per_item,
                    tile_shape *shape);

/* How far ahead of its own tile a group may have memory fetched into the cache; 0 for not at all.
 */
uint64_t bytes_ahead(const device *on);

/* The span that gives each compute unit up to `spans_per_unit` spans of `count` elements in all. It
 * is a multiple of `shortest`. */
uint64_t span_length(const device *on, uint64_t count, uint64_t spans_per_unit, uint64_t shortest);

#endif
