/* Stencil and resampling: which cells a work-item computes, and where their windows are centred. A
 * stencil is a resampling whose scales change nothing. window.cl reads the neighbours, and
 * lib/skeleton/stencil_kernels.c gives the settings.
 *
 * Here a tile is the cells of one work-item, not of a work-group. skl_move_tile puts its first cell
 * somewhere in the output, and skl_apply calls the function for a cell at an offset from there. */

/* Small scales are compile-time constants, packed into SKL_SCALES as kernel_constants.cl says. If
 * that is 0 they are read from the arguments, so that one kernel serves all large ones. */
#define SKL_SCALE(axis, field, bias, argument)                                                     \
    (SKL_SCALES ? (int)((long)SKL_SCALES >> (SKL_SCALE_BITS * (axis) + SKL_FIELD_BITS * (field)) & \
                        SKL_FIELD_MAX) -                                                           \
                      (bias)                                                                       \
                : (argument))

/* A function that writes through a pointer may write to x. */
#if SKL_WRITES_X
#define SKL_X_RESTRICT
#else
#define SKL_X_RESTRICT restrict
#endif
#ifdef SKL_KERNEL_stencil_rows
#define SKL_OUT_RESTRICT restrict
#else
#define SKL_OUT_RESTRICT
#endif

/* A launch computes the output's cells from `from` to before `to`. The device's part of the input
 * is from x_first to before x_end, and its part of the output starts at out_first. All these are
 * global indices. The parameters from `extents` to `repeats` have a component for each axis. */
#define SKL_GRID_PARAMETERS                                                                        \
    __global const skl_x *SKL_X_RESTRICT skl_part, ulong x_at, __global const skl_x *skl_halo,     \
        __global skl_result *SKL_OUT_RESTRICT out, ulong out_at, __global int *bad_offset,         \
        long4 extents, long4 out_extents, int4 radii, int4 steps, int4 offsets, int4 repeats,      \
        long4 halo_starts, long4 halo_shifts, long x_first, long x_end, long out_first, long from, \
        long to

/* The input's pointers are passed from function to function as parameters of their own. In a
 * struct, the compiler would no longer see that they are only read. */
#define SKL_INPUTS SKL_PARAMETERS __global const skl_x *skl_part, __global const skl_x *skl_halo,
#define SKL_PASSED SKL_ARGUMENTS skl_part, skl_halo,

typedef struct {
    struct skl_frame frame;
    long x_first, out_first;
    skl_index out_extent[3];
    int step[3], offset[3], repeat[3];

    /* Of the tile's first cell: its coordinates, its index in the device's part of the output, and
     * what the division that gave its centre left over. */
    skl_index corner[3];
    long cell;
    int remainder[3];
} skl_tile;

#define SKL_SCALES_OF(field, bias, given)                                       \
    {                                                                           \
        SKL_SCALE(0, field, bias, given.x), SKL_SCALE(1, field, bias, given.y), \
            SKL_SCALE(2, field, bias, given.z)                                  \
    }
#define SKL_NEW_TILE                                                                               \
    {                                                                                              \
        {{extents.x, extents.y, extents.z},                                                        \
         {radii.x, radii.y, radii.z},                                                              \
         bad_offset,                                                                               \
         x_end - x_first,                                                                          \
         &halo_starts,                                                                             \
         &halo_shifts,                                                                             \
         .span = {SKL_PACK, 1, 1}},                                                                \
            x_first, out_first,                                                                    \
            {SKL_RESAMPLES ? out_extents.x : extents.x, SKL_RESAMPLES ? out_extents.y : extents.y, \
             SKL_RESAMPLES ? out_extents.z : extents.z},                                           \
            SKL_SCALES_OF(0, SKL_FIELD_BIAS, steps), SKL_SCALES_OF(1, SKL_FIELD_BIAS, offsets),    \
            SKL_SCALES_OF(2, 0, repeats)                                                           \
    }

/* Division that rounds down. Shifting here, and masking for the remainder below, lets the compiler
 * see that all aligned tiles leave the same remainder. It then knows which of a tile's cells share
 * a centre. */
#define SKL_DIVIDE(value, by)   \
    ((by) == 1   ? (value)      \
     : (by) == 2 ? (value) >> 1 \
     : (by) == 4 ? (value) >> 2 \
                 : ((value) - ((value) < 0 ? (by)-1 : 0)) / (by))

SKL_INLINE long skl_move_tile_along(skl_tile *tile, int axis, long corner)
{
    const int repeat = tile->repeat[axis];
    const long scaled = SKL_RESAMPLES ? corner * tile->step[axis] + tile->offset[axis] : corner;
    const long centre = SKL_RESAMPLES ? SKL_DIVIDE(scaled, repeat) : corner;
    tile->corner[axis] = corner;
    tile->frame.at[axis] = centre;
    if (SKL_RESAMPLES && SKL_IS_TILED)
        tile->remainder[axis] =
            repeat == 2 || repeat == 4 ? scaled & (repeat - 1) : scaled - centre * repeat;
    return centre;
}

/* Puts the tile's first cell at these coordinates of the output. */
SKL_INLINE void skl_move_tile(skl_tile *tile, long i, long j, long k)
{
    const skl_index *extent = tile->frame.extent, *out_extent = tile->out_extent;
    const long x = skl_move_tile_along(tile, 0, i), y = skl_move_tile_along(tile, 1, j),
               z = skl_move_tile_along(tile, 2, k);
    tile->frame.index = x + (extent[0] * (y + extent[1] * z) - tile->x_first);
    tile->cell = i + (out_extent[0] * (j + out_extent[1] * k) - tile->out_first);
}

/* The index in the output's part of the cell that lies so far into the tile. */
SKL_INLINE long skl_cell(const skl_tile *tile, int i, int j, int k)
{
    return tile->cell + (long)tile->out_extent[0] * (j + (long)tile->out_extent[1] * k) + i;
}

/* Moves a frame's window to the cell that lies `lane` cells into the tile along one axis. */
SKL_INLINE void skl_shift_axis(const skl_tile *tile, int axis, int lane, struct skl_frame *frame)
{
    const skl_index scaled = tile->remainder[axis] + (skl_index)lane * tile->step[axis];
    if (SKL_IS_TILED)
        frame->shift[axis] =
            !SKL_RESAMPLES || lane == 0 ? lane : SKL_DIVIDE(scaled, tile->repeat[axis]);
    frame->position[axis] = tile->corner[axis] + lane;
}

SKL_INLINE skl_result skl_apply(SKL_INPUTS const skl_tile *skl_of, int skl_column, int skl_row,
                                int skl_layer)
{
    struct skl_frame skl_here = skl_of->frame;
    skl_shift_axis(skl_of, 0, skl_column, &skl_here);
    skl_shift_axis(skl_of, 1, skl_row, &skl_here);
    skl_shift_axis(skl_of, 2, skl_layer, &skl_here);
    const long skl_i = skl_cell(skl_of, skl_column, skl_row, skl_layer);
    const skl_window skl_w = {&skl_here, skl_part, skl_halo, true};
    return SKL_F(SKL_DIRECTLY, skl_w);
}

#ifdef SKL_KERNEL_stencil_columns
/* A tile has packets in SKL_ROWS rows of SKL_LAYERS layers. In one dimension, its "rows" are
 * stretches of the only row, a work-group's width apart. */
#define SKL_PACKETS (SKL_ROWS * SKL_LAYERS)

#if SKL_RETURNS
typedef skl_result skl_stored;
#define SKL_KEEP(result) result =
#else
typedef char skl_stored;
#define SKL_KEEP(result)
#endif

SKL_INLINE void skl_apply_to_packet(SKL_INPUTS const skl_tile *tile, int row, int layer,
                                    skl_stored *results)
{
#pragma unroll
    for (int lane = 0; lane < SKL_PACK; lane++)
        SKL_KEEP(results[lane]) skl_apply(SKL_PASSED tile, lane, row, layer);
}

SKL_INLINE void skl_store_packet(__global skl_result *out, long cell, const skl_stored *results)
{
#if SKL_RETURNS
    SKL_MOVE(skl_result, __global, out + cell, __private, results)
#endif
}

#undef SKL_AROUND_RESTRICT
#define SKL_AROUND_RESTRICT restrict

/* For GPUs. A line is the tiles that lie side by side along axis 0. A work-group is 2^width_levels
 * tiles wide, and takes that stretch of several lines. The launch covers `outer_count` layers of
 * tiles along the outermost axis, from `first_outer` on.
 *
 * In three dimensions, the rows of tiles are divided into bands of `band_rows`. The lines go
 * through all layers of one band before the next band starts, so that what two layers of tiles both
 * read is still in the cache. */
__kernel void skl_stencil_columns(SKL_PARAMETERS SKL_GRID_PARAMETERS, ulong first_outer,
                                  uint outer_count, uint width_levels, uint band_rows)
{
    SKL_BIND
    skl_part += x_at;
    skl_tile tile = SKL_NEW_TILE;
    const skl_index *size = tile.out_extent;
    const uint item = get_local_id(0), group = get_group_id(0), width = 1u << width_levels;
#if SKL_DIMS == 1
    const long packet_stride = width * SKL_PACK;
    const long i = (first_outer + (long)group * width * SKL_ROWS + item) * SKL_PACK, j = 0, k = 0;
#else
    const long packet_stride = 0;
    const uint across = (size[0] / SKL_PACK + width - 1) >> width_levels;
    const uint line =
        group / across * ((uint)get_local_size(0) >> width_levels) + (item >> width_levels);
    const skl_index i = ((skl_index)(group % across) * width + (item & (width - 1))) * SKL_PACK;
#if SKL_DIMS == 2
    const skl_index j = (skl_index)(first_outer + line) * SKL_ROWS, k = 0;
#else
    const uint strip = line / band_rows;
    const skl_index j =
        ((skl_index)(strip / outer_count) * band_rows + line % band_rows) * SKL_ROWS;
    const skl_index k = (skl_index)(first_outer + strip % outer_count) * SKL_LAYERS;
#endif
#endif
    if (i >= size[0] || j >= size[1])
        return;
    out += SKL_RETURNS ? out_at : 0;
    from -= out_first;
    to -= out_first;
    skl_move_tile(&tile, i, j, k);

#if SKL_PACKETS > 1
    const long last = SKL_DIMS == 1 ? tile.cell + (SKL_ROWS - 1) * packet_stride
                                    : skl_cell(&tile, 0, SKL_ROWS - 1, SKL_LAYERS - 1);
    if (tile.cell >= from && last < to && (SKL_DIMS < 3 || j + SKL_ROWS <= size[1])) {
        /* All loads come before the first store, which the compiler could not move them past. */
        SKL_PACKET(skl_stored, results[SKL_PACKETS]);
        long cells[SKL_PACKETS];
        tile.frame.span[1] = SKL_ROWS;
        tile.frame.span[2] = SKL_LAYERS;
#pragma unroll
        for (int packet = 0; packet < SKL_PACKETS; packet++) {
            const int row = SKL_DIMS == 1 ? 0 : packet % SKL_ROWS, layer = packet / SKL_ROWS;
            if (SKL_DIMS == 1)
                skl_move_tile(&tile, i + packet * packet_stride, 0, 0);
            cells[packet] = skl_cell(&tile, 0, row, layer);
            skl_apply_to_packet(SKL_PASSED & tile, row, layer, results[packet]);
        }
#pragma unroll
        for (int packet = 0; packet < SKL_PACKETS; packet++)
            skl_store_packet(out, cells[packet], results[packet]);
        return;
    }
#endif
    /* The tile sticks out of the grid or the launch's cells, so each packet goes by itself. */
#pragma unroll 1
    for (int packet = 0; packet < SKL_PACKETS; packet++) {
        const skl_index row = SKL_DIMS == 1 ? 0 : j + packet % SKL_ROWS;
        skl_move_tile(&tile, i + packet * packet_stride, row, k + packet / SKL_ROWS);
        if (row >= size[1] || tile.cell < from || tile.cell >= to)
            continue;
        SKL_PACKET(skl_stored, results);
        skl_apply_to_packet(SKL_PASSED & tile, 0, 0, results);
        skl_store_packet(out, tile.cell, results);
    }
}
#endif

#ifdef SKL_KERNEL_stencil_rows
#if SKL_RETURNS
#define SKL_STORE(tile) out[out_at + (tile).cell] =
#else
#define SKL_STORE(tile)
#endif

#undef SKL_AROUND_RESTRICT
#define SKL_AROUND_RESTRICT restrict

/* For CPUs. A work-item takes `segment` consecutive cells, row by row. The windows of the columns
 * from `clear_first` to before `clear_end` meet neither end of their row. Those need no boundary
 * test along axis 0, and make a loop that can be vectorised. */
__kernel void skl_stencil_rows(SKL_PARAMETERS SKL_GRID_PARAMETERS, long segment, long clear_first,
                               long clear_end)
{
    SKL_BIND
    skl_part += x_at;
    SKL_BIND_OUTPUT(out + out_at)
    skl_tile tile = SKL_NEW_TILE;
    const long start = from + get_global_id(0) * segment, stop = min(start + segment, to);
    const long width = tile.out_extent[0], height = tile.out_extent[1];
    for (long row = start / width; row * width < stop; row++) {
        const long j = SKL_DIMS > 1 ? row % height : 0, k = SKL_DIMS > 2 ? row / height : 0;
        const long end = min(stop - row * width, width), loop_end = min(end, clear_end);
        for (long i = max(start - row * width, 0L); i < end;) {
            if (SKL_READS_HALO || i < clear_first || i >= loop_end) {
                skl_move_tile(&tile, i++, j, k);
                SKL_STORE(tile) skl_apply(SKL_PASSED & tile, 0, 0, 0);
                continue;
            }
            SKL_VECTOR_LOOP
            for (long column = i; column < loop_end; column++) {
                skl_tile inner = tile;
                inner.frame.is_clear_of_ends = true;
                skl_move_tile(&inner, column, j, k);
                SKL_STORE(inner) skl_apply(SKL_PASSED & inner, 0, 0, 0);
            }
            i = loop_end;
        }
    }
}
#endif
