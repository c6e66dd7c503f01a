/* What the two tiled projectors share. A work-group keeps a group of rays (dimension 0) in its
 * registers, and slides a window in local memory through one segment of the planes (dimension 1).
 */

/* The rectangle that holds a group's rays as it slides through some planes. It is kept as an int8.
 */
typedef struct {
    int first, count;  /* planes */
    int rows, columns; /* 0 if the group is better off without local memory */
    int u, v, du, dv;  /* its corner at plane `first`, and per plane, in 2^-16 voxels */
} window;

#define ITEM_RAYS (GROUP_RAYS / GROUP_SIZE)

INLINE size_t slot_of(int own)
{
    return get_group_id(0) * GROUP_RAYS + own * GROUP_SIZE + get_local_id(0);
}

INLINE window window_for(__global const int8 *windows, int axis)
{
    return ((
        __global const window *)windows)[(get_group_id(0) * SEGMENTS + get_group_id(1)) * 3 + axis];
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

INLINE bool crosses(const ray *lor, int plane)
{
    return (uint)(plane - first_plane(lor->planes)) < (uint)plane_count(lor->planes);
}

/* The window's first row and column in a plane. */
INLINE int2 corner_at(const window *frame, int plane)
{
    int steps = plane - frame->first;
    return (int2)(frame->u + frame->du * steps, frame->v + frame->dv * steps) >> 16;
}

INLINE int cell_of(const window *frame, int2 corner, footprint print)
{
    return print.row * frame->columns + print.column - (corner.x * frame->columns + corner.y);
}

/* If two windows fit in the tile, planes use them in turn, which saves a barrier. This is how far
 * the second is from the first, or 0. */
INLINE int second_window(const window *frame)
{
    int cells = frame->rows * frame->columns;
    return 2 * cells <= TILE_CELLS ? cells : 0;
}

/* A work-item moves every row_step-th cell of one column between image and window, so that
 * neighbours touch neighbouring voxels. */
typedef struct {
    int row, column, row_step;
    int cell, cell_step, cell_end;
} duty;

INLINE duty duty_in(const window *frame)
{
    uint item = get_local_id(0), columns = frame->columns, row_step = GROUP_SIZE / columns;
    duty own = {item / columns, item % columns, row_step, item, row_step * columns};
    own.cell_end = own.row < own.row_step ? frame->rows * columns : 0;
    return own;
}

/* A duty's voxels in one plane. The i-th is in the image if row + i * row_step, as an unsigned
 * number, is below row_end. */
typedef struct {
    uint voxel, voxel_step, row, row_end;
} duty_voxels;

INLINE duty_voxels voxels_of(duty own, const window *frame, stack view, int plane)
{
    int2 corner = corner_at(frame, plane);
    int row = corner.x + own.row, column = corner.y + own.column;
    bool any = own.cell_end && (uint)column < (uint)view.columns;
    duty_voxels voxels = {voxel_at(view, plane, row, column), own.row_step * view.row_stride, row,
                          any ? clamp(corner.x + frame->rows, 0, view.rows) : 0};
    return voxels;
}

INLINE bool has_voxel(duty own, duty_voxels voxels, int i)
{
    return voxels.row + i * own.row_step < voxels.row_end;
}
