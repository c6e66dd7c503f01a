/* The order of the pixels in the vector. Neighbouring work-items cover a compact tile, where orbits
 * are about equally long; neighbouring tiles lie far apart, so that every block of the vector is a
 * fair sample of the picture. */
#ifndef DEVICE
#define DEVICE
#endif

#define TILE_SIDE 16U
#define TILE_PIXELS 256U
#define TILE_STRIDE 389U /* prime; visits every tile unless it divides their number */

typedef struct {
    uint columns, tiles;
} tiling;

DEVICE void locate(tiling order, ulong index, uint *x, uint *y)
{
    uint tile = (uint)(index / TILE_PIXELS) * TILE_STRIDE % order.tiles;
    uint inside = (uint)(index % TILE_PIXELS);
    *x = tile % order.columns * TILE_SIDE + inside % 8 + inside / 128 * 8;
    *y = tile / order.columns * TILE_SIDE + inside / 8 % TILE_SIDE;
}
