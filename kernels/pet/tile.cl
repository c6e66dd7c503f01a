/* What the two tiled projectors share. They are for GPUs, where scattered reads and atomic
 * additions in global memory would take most of the time.
 *
 * The rays have been sorted, so that each group of GROUP_RAYS stays close together. A work-group
 * takes one group through one segment of the planes. Each work-item keeps ITEM_RAYS of the rays in
 * its registers. The voxels that the group can touch lie in its bounding box, from boxes.cl: a
 * rectangle that slides from plane to plane. The work-group holds a part of that box at a time in
 * the tile, an array in local memory whose elements are called cells. Footprints go to the tile,
 * and the tile moves to or from the image in whole rows.
 *
 * Every footprint of the group must lie inside the box, since columns are not checked. The box may
 * reach outside the image: such cells read as 0, and what is added to them is dropped. */

#define ITEM_RAYS (GROUP_RAYS / GROUP_SIZE)

/* Consecutive work-groups take the segments of one group, so that all but the first find its rays
 * in the cache. */
INLINE size_t own_group(void)
{
    return get_group_id(0) / SEGMENTS;
}

INLINE int own_segment(void)
{
    return get_group_id(0) % SEGMENTS;
}

/* The batch's slot of this work-item's ray number `own`. */
INLINE size_t slot_of(int own)
{
    return own_group() * GROUP_RAYS + own * GROUP_SIZE + get_local_id(0);
}

INLINE size_t box_index(int axis)
{
    return get_group_id(0) * 3 + axis;
}

INLINE bounding_box box_for(__global const int8 *boxes, int axis)
{
    return ((__global const bounding_box *)boxes)[box_index(axis)];
}

INLINE int2 planes_of(const bounding_box *box)
{
    return (int2)(box->first, box->first + box->count);
}

/* A work-item's ray. A group may hold rays of several main axes, and is projected once for each;
 * the rays of the other axes then count as misses. */
INLINE ray ray_along(__global const ray *rays, int own, int axis)
{
    ray lor = rays[slot_of(own)];
    if (main_axis(lor.planes) != axis)
        lor.planes = 0;
    return lor;
}

/* Packs a ray's first and last plane as (last << 16) - first, so that in_range needs one
 * multiply-add and one test. Adding plane - (plane << 16) leaves plane - first in the low 16 bits
 * and last - plane in the high 16. The plane is in the range if neither has its sign bit set. */
INLINE uint pack_range(uint planes)
{
    int first = first_plane(planes), last = first + plane_count(planes) - 1;
    return ((uint)last << 16) - first;
}

INLINE bool in_range(uint packed_range, int plane)
{
    return !((packed_range - plane * 0xffffu) & 0x80008000u);
}

/* ---- Slabs ---------------------------------------------------------------------------------- */

/* A slab is the part of the box that the tile holds at one time. For a small box that is several
 * whole planes, which spares barriers. A plane that outgrows the tile is taken in bands of rows.
 * Bands overlap by one row, so that each footprint lies wholly in exactly one of them. */
typedef struct {
    int plane, top; /* the first plane, and the band's first row in the box */
} slab;

/* How many cells a work-item of the forward projector can hold in registers, besides its rays.
 * With more, too few registers are left for its loads from the tile to overlap. */
#define ITEM_CELLS (WEIGHTING & WEIGHTING_SIDDON ? 8 : WEIGHTING & WEIGHTING_TOF ? 12 : 20)

/* The cells that one work-item moves between the image and the tile: every row_step-th of one
 * column of one plane of the slab. Neighbouring work-items have neighbouring columns, so their
 * accesses to the image coalesce. A slab has several planes only if that leaves no work-item more
 * than ITEM_CELLS. */
typedef struct {
    int depth, rows, row_step; /* the slab's planes and rows; the same for all work-items */
    int plane, row, column;    /* of its first cell, within the slab */
    int cell, count;           /* its first cell's index in the tile, and its number of cells */
} item_cells;

/* Shapes the slabs for a tile of so many cells. A lane is a row of work-items, one for each
 * column. */
INLINE item_cells cells_of_item(const bounding_box *box, uint cells)
{
    uint item = get_local_id(0), columns = box->columns;
    uint lanes = GROUP_SIZE / columns, lane = item / columns;
    uint room = cells / columns, rows = min((uint)box->rows, room);
    uint depth = clamp(lanes / ((rows + ITEM_CELLS - 1) / ITEM_CELLS), 1u, room / rows);
    uint row_step = lanes / depth, plane = lane / row_step, row = lane % row_step;
    item_cells mine = {depth, rows, row_step, plane, row, item % columns};
    mine.cell = (plane * rows + row) * columns + mine.column;
    mine.count = plane < depth ? (rows - row + row_step - 1) / row_step : 0;
    return mine;
}

INLINE slab next_slab(slab at, const bounding_box *box, const item_cells *mine)
{
    bool is_last_band = at.top + mine->rows >= box->rows;
    at.top = is_last_band ? 0 : at.top + mine->rows - 1;
    at.plane += is_last_band ? mine->depth : 0;
    return at;
}

/* The band's first row and column in a plane. */
INLINE int2 corner_at(const bounding_box *box, int top, int plane)
{
    int steps = plane - box->first;
    return ((int2)(box->u + box->du * steps, box->v + box->dv * steps) >> 16) + (int2)(top, 0);
}

/* The voxels of a work-item's cells in one slab. The i-th is inside the image if row + i *
 * row_step, as an unsigned number, is below row_end, which is 0 if none is. */
typedef struct {
    uint voxel, voxel_step, row, row_end;
} item_voxels;

INLINE item_voxels voxels_of(const item_cells *mine, const bounding_box *box, plane_stack stack,
                             slab at)
{
    int plane = at.plane + mine->plane;
    int2 corner = corner_at(box, at.top, min(plane, planes_of(box).y));
    int row = corner.x + mine->row, column = corner.y + mine->column;
    bool any = mine->count && plane < planes_of(box).y && (uint)column < (uint)stack.columns;
    item_voxels voxels = {voxel_at(stack, plane, row, column), mine->row_step * stack.row_stride,
                          row, any ? clamp(corner.x + mine->rows, 0, stack.rows) : 0};
    return voxels;
}

INLINE bool has_voxel(const item_cells *mine, item_voxels voxels, int i)
{
    return voxels.row + i * mine->row_step < voxels.row_end;
}

/* ---- Footprints in the tile ----------------------------------------------------------------- */

/* One plane of the slab. Voxel (row, column) is cell (row - top) * columns + column + origin. */
typedef struct {
    int plane, origin, columns;
    int top, rows; /* the rows in which a footprint may start */
} tile_plane;

INLINE tile_plane plane_in_tile(const bounding_box *box, const item_cells *mine, slab at, int plane)
{
    int2 corner = corner_at(box, at.top, plane);
    int origin = (plane - at.plane) * mine->rows * box->columns - corner.y;
    tile_plane found = {plane, origin, box->columns, corner.x, mine->rows - 1};
    return found;
}

/* With plain Joseph weights, a footprint is computed before the plane is known to be in the ray's
 * range. Without that branch, the work on a work-item's rays overlaps. Time of flight makes rays
 * short and Siddon's weights are costly, so those test the range first. */
#define TEST_RANGE_FIRST (WEIGHTING != 0)

/* Whether the ray touches this plane, within this band. */
INLINE bool is_here(tile_plane here, uint packed_range, footprint foot)
{
    return in_range(packed_range, here.plane) & ((uint)(foot.row - here.top) < (uint)here.rows);
}

INLINE int cell_of(tile_plane here, footprint foot)
{
    return (foot.row - here.top) * here.columns + foot.column + here.origin;
}
