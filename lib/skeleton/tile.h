/* How work is shaped for a device.
 *
 * On a GPU a work-item moves a packet of consecutive elements, 16 bytes if it can. A row is one
 * packet for each work-item of a group, and a tile is several rows. On a CPU a work-item loops over
 * a span. */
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

/* For elements of this size and smaller ones. */
uint64_t packet_length(size_t widest);

/* For a kernel that keeps its tile in registers: elements of `size` bytes, made from ones of up to
 * `widest`. Costly work gets one element for each work-item. */
tile_shape register_tile(size_t group, size_t size, size_t widest, bool is_costly);

/* The work-group size for kernels that do not care. */
size_t usual_group(const device *on);

/* A power of two: the user's wish if it is not 0, as far as the device allows. */
size_t cooperative_group(const device *on, size_t wish, size_t otherwise);

/* What a kernel may declare, beside `taken` bytes that the user's arguments have. */
uint64_t local_budget(const device *on, size_t taken);

/* Shrinks a shape until it fits in local memory, with these many bytes for each packet of the tile
 * and for each work-item. A tile keeps two elements at least. */
skl_status tile_fit(const device *on, uint64_t budget, size_t per_packet, size_t per_item,
                    tile_shape *shape);

/* How far ahead of its own tile a group may have memory fetched into the cache; 0 for not at all.
 */
uint64_t bytes_ahead(const device *on);

uint64_t span_length(const device *on, uint64_t count, uint64_t spans_per_unit, uint64_t shortest);

#endif
