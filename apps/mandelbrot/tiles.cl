/* The order of the pixels in the vector. Neighbouring work-items cover a compact tile, where orbits
 * are about equally long. The tiles are dealt out to the devices' blocks from the top down, so
 * every device gets a fair sample of the picture, and ends on its lower edge, which is usually
 * cheap. */
#ifndef DEVICE
#define DEVICE
#endif

#define TILE_SIDE 16U
#define TILE_PIXELS 256U

typedef struct {
    uint columns, devices, rounds; /* each device gets one tile in a round */
} tiling;

DEVICE void locate(tiling order, ulong index, uint *x, uint *y)
{
    uint tile = (uint)(index / TILE_PIXELS), inside = (uint)(index % TILE_PIXELS);
    if (order.devices > 1) {
        /* Each round starts at another device, or they would all get upright stripes. */
        uint turn = tile % order.rounds, start = turn * 0x9E3779B9U >> 16;
        tile = turn * order.devices + (tile / order.rounds + start) % order.devices;
    }
    *x = tile % order.columns * TILE_SIDE + inside % 8 + inside / 128 * 8;
    *y = tile / order.columns * TILE_SIDE + inside / 8 % TILE_SIDE;
}
