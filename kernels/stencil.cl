/* Stencil. Boundaries and small radii are constants here and everything is inlined, so a call of
 * skl_at with constant offsets comes down to a load and at most a few selects. */

#if SKL_LONG_INDEX
typedef long skl_index;
#else
typedef int skl_index;
#endif

#define SKL_CONSTANT 0
#define SKL_CLAMP 1
#define SKL_PERIODIC 2
#define SKL_MIRROR 3
#define SKL_OUTER (SKL_DIMS - 1)
/* Small radii are constants, four bits each. Others are arguments, so that one kernel serves all.
 */
#define SKL_RADIUS(axis, argument) (SKL_FIXED_RADII ? SKL_RADII >> 4 * (axis)&15 : (argument))

struct skl_frame {
    __global const skl_x *centre, *halo;
    __global int *stray;
    skl_index at[3], extent[3];
    int radius[3];
    skl_index index, first, end, below; /* global: the centre, the part, and the halo before it */
    int inside; /* an axis along which the window is known to meet no boundary, or -1 */
    int layer;  /* how many outermost layers the window lies beyond `centre` */
    int lane;   /* and how many elements along axis 0; `centre` starts a packet */
};

SKL_INLINE skl_index skl_layer_length(skl_window w)
{
    return (SKL_DIMS > 1 ? w->extent[0] : 1) * (SKL_DIMS > 2 ? w->extent[1] : 1);
}

/* How far along an axis the element lies that stands for an offset. */
SKL_INLINE skl_index skl_step(skl_window w, int axis, int lane, int offset, bool *is_outside)
{
    const skl_index at = w->at[axis] + lane, extent = w->extent[axis];
    const int boundary = SKL_BOUNDARIES >> 2 * axis & 3;
    if (offset == 0 || axis == w->inside)
        return offset;
    skl_index to = at + offset;
    const bool beyond = offset < 0 ? to < 0 : to >= extent;
    if (boundary == SKL_CONSTANT) {
        *is_outside |= beyond;
        return offset;
    }
    if (boundary == SKL_CLAMP)
        return beyond ? (offset < 0 ? 0 : extent - 1) - at : offset;
#if SKL_WRAPS_OFTEN
    const skl_index period = boundary == SKL_MIRROR ? 2 * extent : extent;
    to = (to % period + period) % period;
    return (to < extent ? to : period - 1 - to) - at;
#else
    if (boundary == SKL_PERIODIC)
        return beyond ? (offset < 0 ? offset + extent : offset - extent) : offset;
    return beyond ? (offset < 0 ? -1 : 2 * extent - 1) - to - at : offset;
#endif
}

/* Unlike the built-in one, this folds away when its arguments are constants. */
SKL_INLINE int skl_clamp(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

SKL_INLINE skl_neighbour skl_at(skl_window w, int dx, int dy, int dz)
{
    /* An offset beyond the radius is cut short, so that it cannot leave the part and its halo. */
    const int x = skl_clamp(dx, -w->radius[0], w->radius[0]);
    const int y = skl_clamp(dy, -w->radius[1], w->radius[1]);
    const int z = skl_clamp(dz, -w->radius[2], w->radius[2]);
#if SKL_CHECKS
    if ((x != dx || y != dy || z != dz) && atomic_xchg(w->stray, 1) == 0)
        vstore3((int3)(dx, dy, dz), 0, w->stray + 1);
#endif
    /* Along axis 0, an element is in the work-item's own packet, or else some way from its ends. */
    const int across = w->lane + x, lane = skl_clamp(across, 0, SKL_PACK - 1);
    bool is_outside = false;
    const skl_index steps[3] = {lane + skl_step(w, 0, lane, across - lane, &is_outside),
                                skl_step(w, 1, 0, y, &is_outside),
                                skl_step(w, 2, 0, z, &is_outside)};
    const skl_index in_layer = SKL_DIMS > 2 ? steps[1] * w->extent[0] : 0;
    if (is_outside)
        return skl_outside();
#if SKL_READS_HALO
    const skl_index to = w->index + steps[0] + (steps[1] + steps[2] * w->extent[1]) * w->extent[0];
    const skl_index length = w->extent[0] * w->extent[1] * w->extent[2];
    if (to < w->first || to >= w->end) {
        const skl_index back = w->first - to + (to < w->first ? 0 : length);
        const skl_index forth = to - w->end + (to < w->first ? length : 0);
        return w->halo[back <= w->below ? w->below - back : w->below + forth];
    }
#endif
    /* In this form, the compiler sees which loads a work-item's elements have in common. */
    __global const skl_x *row =
        w->centre + in_layer +
        (long)(w->layer + (SKL_DIMS > 1 ? steps[SKL_OUTER] : 0)) * skl_layer_length(w);
    if (SKL_PACK == 1 || across != lane)
        return row[steps[0]];
    SKL_PACKET(skl_x, packet);
    SKL_MOVE(skl_x, __private, packet, __global, row)
    return packet[lane];
}

/* A function that writes through a pointer may write to x. */
#if SKL_INDEPENDENT
#define SKL_X_RESTRICT restrict
#else
#define SKL_X_RESTRICT
#endif
#ifdef SKL_KERNEL_stencil_rows
#define SKL_OUT_RESTRICT restrict
#else
#define SKL_OUT_RESTRICT
#endif

#define SKL_GRID_PARAMETERS                                                                        \
    __global const skl_x *SKL_X_RESTRICT x, ulong x_at, __global skl_result *SKL_OUT_RESTRICT out, \
        ulong out_at, __global const skl_x *halo, __global int *stray, ulong nx, ulong rx,         \
        ulong ny, ulong ry, ulong nz, ulong rz, ulong first, ulong end, ulong below, ulong from,   \
        ulong to
#define SKL_FRAME                                                                                \
    {                                                                                            \
        x + x_at, halo, stray, {0, 0, 0}, {nx, ny, nz},                                          \
            {SKL_RADIUS(0, rx), SKL_RADIUS(1, ry), SKL_RADIUS(2, rz)}, first, first, end, below, \
            -1, 0, 0                                                                             \
    }

SKL_INLINE void skl_move(struct skl_frame *frame, skl_index index)
{
    frame->centre += index - frame->index;
    frame->index = index;
}

SKL_INLINE skl_result skl_apply(SKL_PARAMETERS const struct skl_frame *frame)
{
    const skl_index skl_i = frame->index - frame->first + frame->lane;
    return SKL_F(SKL_DIRECTLY, frame);
}

#if SKL_RETURNS
#define SKL_STORE(frame) out[out_at + ((frame).index - (frame).first)] =
#else
#define SKL_STORE(frame)
#endif

#ifdef SKL_KERNEL_stencil_columns
#if SKL_RETURNS
SKL_INLINE void skl_apply_to_packet(SKL_PARAMETERS struct skl_frame frame, skl_result *results)
{
#pragma unroll
    for (frame.lane = 0; frame.lane < SKL_PACK; frame.lane++)
        results[frame.lane] = skl_apply(SKL_ARGUMENTS & frame);
}
#endif

/* A work-item computes a packet in each of SKL_STEPS outermost layers, which share their loads. */
__kernel void skl_stencil_columns(SKL_PARAMETERS SKL_GRID_PARAMETERS, ulong first_layer,
                                  uint width_levels)
{
    SKL_BIND
    struct skl_frame frame = SKL_FRAME;
    const uint item = get_local_id(0), width = 1u << width_levels;
#if SKL_DIMS == 1
    const skl_index hop = width * SKL_PACK, stride = hop;
    frame.at[0] = first_layer + get_group_id(0) * hop * SKL_STEPS + item * SKL_PACK;
#else
    const skl_index hop = 1, stride = skl_layer_length(&frame);
    const uint across = (frame.extent[0] / SKL_PACK + width - 1) >> width_levels,
               group = get_group_id(0);
    const skl_index line =
        (skl_index)(group / across) * (get_local_size(0) >> width_levels) + (item >> width_levels);
    const skl_index rows = SKL_DIMS == 3 ? frame.extent[1] : 1;
    frame.at[0] = ((skl_index)(group % across) * width + (item & (width - 1))) * SKL_PACK;
    frame.at[1] = line % rows;
    frame.at[SKL_OUTER] = first_layer + line / rows * SKL_STEPS;
    if (frame.at[0] >= frame.extent[0])
        return;
#endif
    const skl_index layer = frame.at[SKL_OUTER], radius = frame.radius[SKL_OUTER];
    if (layer >= frame.extent[SKL_OUTER])
        return;
    const skl_index start =
        frame.at[0] + frame.extent[0] * (frame.at[1] + frame.extent[1] * frame.at[2]);

#if SKL_RETURNS && SKL_STEPS > 1
    const skl_index last_layer = layer + (SKL_STEPS - 1) * hop + (SKL_DIMS == 1 ? SKL_PACK - 1 : 0);
    if (layer >= radius && last_layer + radius < frame.extent[SKL_OUTER] &&
        start >= (skl_index)from && start + (SKL_STEPS - 1) * stride < (skl_index)to) {
        SKL_PACKET(skl_result, results[SKL_STEPS]);
        frame.inside = SKL_OUTER;
        skl_move(&frame, start);
#pragma unroll
        for (int step = 0; step < SKL_STEPS; step++) {
            skl_apply_to_packet(SKL_ARGUMENTS frame, results[step]);
            frame.layer += hop;
            frame.index += stride;
        }
        out += out_at + (start - frame.first);
#pragma unroll
        for (int step = 0; step < SKL_STEPS; step++, out += stride) {
            SKL_MOVE(skl_result, __global, out, __private, results[step])
        }
        return;
    }
#endif
#pragma unroll 1
    for (int step = 0; step < SKL_STEPS; step++) {
        const long index = start + (long)step * stride;
        if (index < (long)from || index >= (long)to)
            continue;
        frame.at[SKL_OUTER] = layer + step * hop;
        skl_move(&frame, index);
#if SKL_RETURNS
        SKL_PACKET(skl_result, results);
        skl_apply_to_packet(SKL_ARGUMENTS frame, results);
        SKL_MOVE(skl_result, __global, out + out_at + (index - first), __private, results)
#else
        skl_apply(SKL_ARGUMENTS & frame);
#endif
    }
}
#endif

#ifdef SKL_KERNEL_stencil_rows
/* A work-item takes a segment, row by row. Between a row's edges is a loop that can be vectorised.
 */
__kernel void skl_stencil_rows(SKL_PARAMETERS SKL_GRID_PARAMETERS, ulong segment)
{
    SKL_BIND
    SKL_BIND_OUTPUT(out + out_at)
    struct skl_frame frame = SKL_FRAME;
    skl_index index = from + get_global_id(0) * segment;
    const skl_index stop = min(index + segment, to), width = nx;
    while (index < stop) {
        const skl_index row = index / width, column = index - row * width;
        const skl_index inner_end = min(stop, row * width + width - frame.radius[0]);
        frame.at[0] = column;
        frame.at[1] = row % frame.extent[1];
        frame.at[2] = row / frame.extent[1];
        skl_move(&frame, index);
        if (SKL_READS_HALO || column < frame.radius[0] || index >= inner_end) {
            SKL_STORE(frame) skl_apply(SKL_ARGUMENTS & frame);
            index++;
            continue;
        }
        SKL_VECTOR_LOOP
        for (long k = 0; k < inner_end - index; k++) {
            struct skl_frame inner = frame;
            inner.inside = 0;
            inner.centre += k;
            inner.index += k;
            SKL_STORE(inner) skl_apply(SKL_ARGUMENTS & inner);
        }
        index = inner_end;
    }
}
#endif
