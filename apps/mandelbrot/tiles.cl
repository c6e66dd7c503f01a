/* The order of the pixels in the vector.
 *
 * Consecutive elements form a square tile, because nearby pixels take about as many iterations, and
 * a work-group is as slow as its slowest pixel. The tiles are dealt out to the devices like cards,
 * from the top of the picture down. Every device thus gets a fair share of the costly regions, and
 * finishes with the picture's lower edge, which is usually cheap. */
#ifndef DEVICE
#define DEVICE
#endif

#define TILE_SIDE 16U
#define TILE_PIXELS 256U

typedef struct {
    uint columns, devices, rounds; /* each device gets one tile in a round */
} tiling;

/* The pixel of a vector's element. A device's block holds its tile of each round, in order. */
DEVICE void locate(tiling order, ulong index, uint *x, uint *y)
{
    uint tile = (uint)(index / TILE_PIXELS), inside = (uint)(index % TILE_PIXELS);
    if (order.devices > 1) {
        /* A hash of the round chooses the device that is dealt to first. Otherwise each device
         * could get vertical stripes of the picture. */
        uint turn = tile % order.rounds, start = turn * 0x9E3779B9U >> 16;
        tile = turn * order.devices + (tile / order.rounds + start) % order.devices;
    }
    /* A tile is two halves side by side, each 8 pixels wide and stored row by row. */
    *x = tile % order.columns * TILE_SIDE + inside % 8 + inside / 128 * 8;
    *y = tile / order.columns * TILE_SIDE + inside / 8 % TILE_SIDE;
}
