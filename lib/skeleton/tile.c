#include "skeleton/tile.h"

#include <assert.h>
#include <inttypes.h>

#include "base/numbers.h"

enum {
    PACKET_BYTES = 16,
    REGISTER_BYTES = 128, /* of a tile, in each work-item */
    MAX_REGISTER_ROWS = 8,
    USUAL_GROUP = 128,
    MAX_LOCAL_MEMORY = 48 << 10, /* more would leave a GPU too few groups at a time */
    DRIVERS_LOCAL_MEMORY = 256,  /* is left for what a driver adds to a kernel */
    BYTES_AHEAD_PER_UNIT = 64 << 10,
    BANKS = 32,
    SPARE_ITEMS = 8
};

uint64_t packet_length(size_t widest)
{
    return widest == 0 ? 1 : max_of(PACKET_BYTES / power_of_two_floor(widest), 1);
}

tile_shape register_tile(size_t group, size_t size, size_t widest, bool is_costly)
{
    uint64_t pack = packet_length(max_of(size, widest));
    uint64_t rows = min_of(power_of_two_floor(REGISTER_BYTES / (pack * size)), MAX_REGISTER_ROWS);
    return is_costly ? (tile_shape){group, 1, 1} : (tile_shape){group, pack, rows};
}

size_t usual_group(const device *on)
{
    return min_of(USUAL_GROUP, on->limits[LIMIT_WORK_GROUP]);
}

size_t cooperative_group(const device *on, size_t wish, size_t otherwise)
{
    return power_of_two_floor(min_of(wish > 0 ? wish : otherwise, on->limits[LIMIT_WORK_GROUP]));
}

uint64_t local_budget(const device *on, size_t taken)
{
    uint64_t all = min_of(on->limits[LIMIT_LOCAL_MEMORY], MAX_LOCAL_MEMORY);
    return all - min_of(all, taken + DRIVERS_LOCAL_MEMORY);
}

/* An upper bound. It allows for the padding against bank conflicts (SKL_PADDED in packet.cl), and
 * for a few single values. */
static uint64_t local_bytes(tile_shape shape, size_t per_packet, size_t per_item)
{
    uint64_t packets = shape.group * shape.rows;
    return (packets + packets / (BANKS / 2)) * per_packet +
           (shape.group + shape.group / BANKS + SPARE_ITEMS) * per_item;
}

skl_status tile_fit(const device *on, uint64_t budget, size_t per_packet, size_t per_item,
                    tile_shape *shape)
{
    assert(tile_length(*shape) == power_of_two_floor(tile_length(*shape)));
    if (tile_length(*shape) < 2)
        shape->rows = 2;
    while (local_bytes(*shape, per_packet, per_item) > budget) {
        if (tile_length(*shape) == 2 || shape->group * shape->rows == 1)
            return FAIL(SKL_ERR_MEMORY,
                        "the smallest tile of these elements takes %" PRIu64
                        " bytes of local memory, but %s has %" PRIu64 " for it",
                        local_bytes(*shape, per_packet, per_item), on->label, budget);
        if (shape->rows > 1)
            shape->rows /= 2;
        else
            shape->group /= 2;
    }
    return SKL_OK;
}

/* From much further ahead, lines would leave the cache again before they are used. */
uint64_t bytes_ahead(const device *on)
{
    return on->has_large_cache ? on->limits[LIMIT_COMPUTE_UNITS] * BYTES_AHEAD_PER_UNIT : 0;
}

uint64_t span_length(const device *on, uint64_t count, uint64_t spans_per_unit, uint64_t shortest)
{
    return round_up(divide_up(max_of(count, 1), on->limits[LIMIT_COMPUTE_UNITS] * spans_per_unit),
                    shortest);
}
