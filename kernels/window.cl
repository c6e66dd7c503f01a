/* Defines skl_at, with which a stencil's function reads a neighbour. Boundaries and small radii are
 * compile-time constants and everything is inlined, so a call with constant offsets comes down to a
 * load and at most a few selects.
 *
 * A work-item computes a tile of cells (stencil.cl). Each neighbour's address is computed from the
 * centre of the tile's first cell, not from the current cell. So a neighbour that several cells
 * read has the same expression in all of them, and the compiler loads it once. */

/* Many conditions have a setting as an operand, which compilers warn of. Oclgrind ignores the
 * option that turns warnings off. */
#pragma clang diagnostic ignored "-Wconstant-logical-operand"

/* Holds a coordinate, and a distance within one outermost layer. */
#if SKL_LONG_INDEX
typedef long skl_index;
#else
typedef int skl_index;
#endif

/* Holds the distance between any two cells that one tile reads. */
#if SKL_LONG_DISTANCE
typedef long skl_distance;
#else
typedef int skl_distance;
#endif

#define SKL_OUTER (SKL_DIMS - 1)

/* These are macros so that the compiler drops the unused side as early as it can. Small radii are
 * constants, packed into SKL_RADII. Others are arguments, so that one kernel serves all. */
#define SKL_RADIUS(frame, axis) \
    (SKL_FIXED_RADII ? SKL_RADII >> SKL_FIELD_BITS * (axis)&SKL_FIELD_MAX : (frame)->radius[axis])
#define SKL_IS_TILED (SKL_PACK * SKL_ROWS * SKL_LAYERS > 1)
#define SKL_SHIFT(frame, axis) (SKL_IS_TILED ? (frame)->shift[axis] : 0)
#define SKL_IS_CLEAR(frame) (!SKL_GPU && (frame)->is_clear_of_ends)

/* Where the current cell is, which all windows of one call of the function share. Indices count
 * from the start of the device's part of the input. */
struct skl_frame {
    skl_index extent[3];
    int radius[3];
    __global int *bad_offset; /* with SKL_CHECKS: a flag, and the first offset beyond the radius */

    /* The halo is up to four ranges in ascending order. An index less its range's shift is its
     * place in the halo's buffer. */
    long part_length;
    const long4 *halo_starts, *halo_shifts;

    skl_index at[3];       /* the centre of the tile's first cell */
    long index;            /* and its index */
    int span[3];           /* a stencil's tile, all of which is inside the grid */
    bool is_clear_of_ends; /* the window meets no boundary along axis 0 */

    skl_index shift[3];    /* from `at` to this cell's centre */
    skl_index position[3]; /* of this cell, in the output */
};

SKL_INLINE long skl_frame_position(const struct skl_frame *frame, int axis)
{
    return axis == 0   ? frame->position[0]
           : axis == 1 ? frame->position[1]
           : axis == 2 ? frame->position[2]
                       : 0;
}

/* Unlike the built-in one, this folds away when its arguments are constants. */
SKL_INLINE skl_index skl_clamp(skl_index value, skl_index low, skl_index high)
{
    return value < low ? low : value > high ? high : value;
}

/* Maps a coordinate beyond an end of its axis to the one inside that stands for it. Unless
 * SKL_WRAPS_OFTEN, a single period or reflection is enough to bring it back, which needs no
 * division. */
SKL_INLINE skl_index skl_wrap(int boundary, skl_index to, skl_index extent, bool is_low)
{
    if (boundary == SKL_BOUNDARY_CLAMP)
        return is_low ? 0 : extent - 1;
    /* A coordinate and its image in the low edge add up to this. */
    const skl_index low_sum = boundary == SKL_BOUNDARY_MIRROR ? -1 : 0;
    const skl_index period = boundary == SKL_BOUNDARY_PERIODIC
                                 ? extent
                                 : 2 * extent - (boundary == SKL_BOUNDARY_REFLECT ? 2 : 0);
#if SKL_WRAPS_OFTEN
    to = period == 0 ? 0 : (to % period + period) % period;
    return to < extent ? to : period + low_sum - to;
#else
    if (boundary == SKL_BOUNDARY_PERIODIC)
        return is_low ? to + period : to - period;
    return (is_low ? 0 : period) + low_sum - to;
#endif
}

/* The distance along one axis from `at` to the element that is read for an offset from the current
 * cell, after the boundary rule. Beyond a constant boundary, it sets `is_outside`. */
SKL_INLINE skl_index skl_step(const struct skl_frame *frame, int axis, int offset, bool *is_outside)
{
    const int boundary = SKL_BOUNDARIES >> SKL_FIELD_BITS * axis & SKL_FIELD_MAX;
    const skl_index step = SKL_SHIFT(frame, axis) + offset, extent = frame->extent[axis];
    const skl_index to = frame->at[axis] + step;
    if (axis >= SKL_DIMS || (axis == 0 && SKL_IS_CLEAR(frame)))
        return step;
    /* A stencil can leave the grid only where it leaves the tile, and only on its offset's side. */
    const bool is_low = (SKL_RESAMPLES || (offset < 0 && step < 0)) && to < 0;
    const bool is_high =
        (SKL_RESAMPLES || (offset > 0 && (!SKL_IS_TILED || step >= frame->span[axis]))) &&
        to >= extent;
    if (boundary == SKL_BOUNDARY_CONSTANT) {
        *is_outside |= is_low || is_high;
        return step;
    }
    const bool leans_low = SKL_RESAMPLES ? is_low : offset < 0;
    return is_low || is_high ? skl_wrap(boundary, to, extent, leans_low) - frame->at[axis] : step;
}

/* Where a neighbour is. Its index is the sum of the frame's and these three. */
typedef struct {
    skl_distance layers;
    skl_index rows, columns;
    bool is_outside;
    bool is_in_packet; /* `columns` is a lane of the tile's own packet */
} skl_location;

SKL_INLINE void skl_locate(const struct skl_frame *frame, int dx, int dy, int dz,
                           skl_location *place)
{
    /* An offset beyond the radius is cut short, so that it cannot leave the part and its halo. */
    const int x = skl_clamp(dx, -SKL_RADIUS(frame, 0), SKL_RADIUS(frame, 0));
    const int y = skl_clamp(dy, -SKL_RADIUS(frame, 1), SKL_RADIUS(frame, 1));
    const int z = skl_clamp(dz, -SKL_RADIUS(frame, 2), SKL_RADIUS(frame, 2));
#if SKL_CHECKS
    if ((x != dx || y != dy || z != dz) && atomic_xchg(frame->bad_offset, 1) == 0)
        vstore3((int3)(dx, dy, dz), 0, frame->bad_offset + 1);
#endif
    bool is_outside = false;
    const skl_index steps[3] = {skl_step(frame, 0, x, &is_outside),
                                skl_step(frame, 1, y, &is_outside),
                                skl_step(frame, 2, z, &is_outside)};
    const skl_index layer = frame->extent[0] * (SKL_DIMS > 2 ? frame->extent[1] : 1);
    const skl_index lane = SKL_SHIFT(frame, 0) + x;
    *place = (skl_location){SKL_DIMS > 1 ? (skl_distance)steps[SKL_OUTER] * layer : 0,
                            SKL_DIMS > 2 ? steps[1] * frame->extent[0] : 0, steps[0], is_outside,
                            !SKL_RESAMPLES && SKL_PACK > 1 && lane >= 0 && lane < SKL_PACK};
}

SKL_INLINE long skl_halo_place(const struct skl_frame *frame, long index)
{
    const long4 starts = *frame->halo_starts, shifts = *frame->halo_shifts;
    return index - (index >= starts.w   ? shifts.w
                    : index >= starts.z ? shifts.z
                    : index >= starts.y ? shifts.y
                                        : shifts.x);
}

/* Defines skl_at for one type of window. A neighbour is outside the grid, in the halo, or in the
 * device's part. One in the tile's own columns is taken from a whole packet, so that the cells of a
 * packet share one wide load. `outside` is the value outside the grid, and may use `zero`. */
#define SKL_DEFINE_AT(cell, window, outside)                                              \
    SKL_OVERLOAD cell skl_at(window w, int dx, int dy, int dz)                            \
    {                                                                                     \
        skl_location place;                                                               \
        skl_locate(w.frame, dx, dy, dz, &place);                                          \
        if (place.is_outside) {                                                           \
            const union {                                                                 \
                uchar bytes[sizeof(cell)];                                                \
                cell value;                                                               \
            } zero = {{0}};                                                               \
            return outside;                                                               \
        }                                                                                 \
        const long index = w.frame->index + place.rows + place.layers + place.columns;    \
        if (SKL_READS_HALO && w.halo && (ulong)index >= (ulong)w.frame->part_length)      \
            return w.halo[skl_halo_place(w.frame, index)];                                \
        __global const cell *centre = w.part + w.frame->index;                            \
        if (!place.is_in_packet)                                                          \
            return centre[place.rows + place.layers + place.columns];                     \
        SKL_PACKET(cell, packet);                                                         \
        SKL_MOVE(cell, __private, packet, __global, centre + (place.rows + place.layers)) \
        return packet[place.columns];                                                     \
    }

SKL_DEFINE_AT(skl_x, skl_window, w.is_input ? skl_outside() : zero.value)
#define SKL_DEFINE_OTHER(type) SKL_DEFINE_AT(skl_cell_##type, skl_window_##type, zero.value)
SKL_OTHER_WINDOWS(SKL_DEFINE_OTHER)
