/* What the two tiled projectors share. A work-group keeps a group of rays in its registers, and
 * slides a window in local memory through one segment of the planes. */

/* The rectangle that holds a group's rays as it slides through some planes. It is kept as an int8.
 */
typedef struct {
    int first, count;  /* planes */
    int rows, columns; /* 0 if the group is better off without local memory */
    int u, v, du, dv;  /* its corner at plane `first`, and per plane, in 2^-16 voxels */
} window;

#define ITEM_RAYS (GROUP_RAYS / GROUP_SIZE)

/* A group's segments are neighbours in the launch, so that all but one find its rays in the cache.
 */
INLINE size_t own_group(void)
{
    return get_group_id(0) / SEGMENTS;
}

INLINE int own_segment(void)
{
    return get_group_id(0) % SEGMENTS;
}

INLINE size_t slot_of(int own)
{
    return own_group() * GROUP_RAYS + own * GROUP_SIZE + get_local_id(0);
}

INLINE size_t window_index(int axis)
{
    return get_group_id(0) * 3 + axis;
}

INLINE window window_for(__global const int8 *windows, int axis)
{
    return ((__global const window *)windows)[window_index(axis)];
}

INLINE int2 planes_of(const window *frame)
{
    return (int2)(frame->first, frame->first + frame->count);
}

/* A group may hold rays of several axes; those of the others count as misses. */
INLINE ray ray_along(__global const ray *rays, int own, int axis)
{
    ray lor = rays[slot_of(own)];
    if (main_axis(lor.planes) != axis)
        lor.planes = 0;
    return lor;
}

/* A ray's planes in a form that one addition tests: it leaves plane - first in the low 16 bits and
 * last - plane in the high 16, and neither may be negative. */
INLINE uint reach_of(uint planes)
{
    int first = first_plane(planes), last = first + plane_count(planes) - 1;
    return ((uint)last << 16) - first;
}

INLINE bool reaches(uint reach, int plane)
{
    return !((reach - plane * 0xffffu) & 0x80008000u);
}

/* ---- Slabs ---------------------------------------------------------------------------------- */

/* The tile holds one slab at a time: the window in `depth` planes, which spares barriers, or else
 * one band of a window that outgrows it. Bands overlap by a row, so each footprint is in one. */
typedef struct {
    int plane, top; /* the first plane, and the band's first row in the window */
} slab;

/* As many cells as the forward projector's registers can hold besides its rays. */
#define ITEM_CELLS (FORM & FORM_SIDDON ? 8 : FORM & FORM_TOF ? 12 : 24)

/* A work-item moves every row_step-th cell of one column of one plane between image and tile, so
 * that neighbours touch neighbouring voxels. A slab has several planes only if that leaves no
 * work-item more than ITEM_CELLS. */
typedef struct {
    int depth, rows, row_step; /* the same for all work-items */
    int plane, row, column;    /* of its first cell, within the slab */
    int cell, count;
} tile_share;

INLINE tile_share share_of(const window *frame, uint cells)
{
    uint item = get_local_id(0), columns = frame->columns;
    uint lanes = GROUP_SIZE / columns, lane = item / columns;
    uint room = cells / columns, rows = min((uint)frame->rows, room);
    uint depth = clamp(lanes / ((rows + ITEM_CELLS - 1) / ITEM_CELLS), 1u, room / rows);
    uint row_step = lanes / depth, plane = lane / row_step, row = lane % row_step;
    tile_share share = {depth, rows, row_step, plane, row, item % columns};
    share.cell = (plane * rows + row) * columns + share.column;
    share.count = plane < depth ? (rows - row + row_step - 1) / row_step : 0;
    return share;
}

INLINE slab next_slab(slab at, const window *frame, const tile_share *share)
{
    bool is_last_band = at.top + share->rows >= frame->rows;
    at.top = is_last_band ? 0 : at.top + share->rows - 1;
    at.plane += is_last_band ? share->depth : 0;
    return at;
}

/* The band's first row and column in a plane. */
INLINE int2 corner_at(const window *frame, int top, int plane)
{
    int steps = plane - frame->first;
    return ((int2)(frame->u + frame->du * steps, frame->v + frame->dv * steps) >> 16) +
           (int2)(top, 0);
}

/* A share's voxels in one slab. The i-th is in the image if row + i * row_step, as an unsigned
 * number, is below row_end. */
typedef struct {
    uint voxel, voxel_step, row, row_end;
} share_voxels;

INLINE share_voxels voxels_of(const tile_share *share, const window *frame, stack view, slab at)
{
    int plane = at.plane + share->plane;
    int2 corner = corner_at(frame, at.top, min(plane, planes_of(frame).y));
    int row = corner.x + share->row, column = corner.y + share->column;
    bool any = share->count && plane < planes_of(frame).y && (uint)column < (uint)view.columns;
    share_voxels voxels = {voxel_at(view, plane, row, column), share->row_step * view.row_stride,
                           row, any ? clamp(corner.x + share->rows, 0, view.rows) : 0};
    return voxels;
}

INLINE bool has_voxel(const tile_share *share, share_voxels voxels, int i)
{
    return voxels.row + i * share->row_step < voxels.row_end;
}

/* ---- Footprints in the tile ----------------------------------------------------------------- */

/* One plane of the slab. Voxel (row, column) is cell (row - top) * columns + column + origin. */
typedef struct {
    int plane, origin, columns;
    int top, rows; /* in which a footprint may start */
} tile_plane;

INLINE tile_plane plane_in_tile(const window *frame, const tile_share *share, slab at, int plane)
{
    int2 corner = corner_at(frame, at.top, plane);
    int origin = (plane - at.plane) * share->rows * frame->columns - corner.y;
    tile_plane found = {plane, origin, frame->columns, corner.x, share->rows - 1};
    return found;
}

/* A footprint is found before it is known to be wanted, so that the work on several rays overlaps.
 * That does not pay for rays that are short, or whose weights are costly. */
#define SKIPS_EARLY (FORM != 0)

INLINE bool is_here(tile_plane here, uint reach, footprint print)
{
    return reaches(reach, here.plane) & ((uint)(print.row - here.top) < (uint)here.rows);
}

INLINE int cell_of(tile_plane here, footprint print)
{
    return (print.row - here.top) * here.columns + print.column + here.origin;
}
