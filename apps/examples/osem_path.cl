/* Siddon's path of a line through a cube of unit voxels, for the host and the devices alike. */
#define SIDE 16

typedef struct {
    int voxel;            /* of the piece that next_piece has found */
    float length;         /* likewise */
    float at, end, scale; /* places on the line run from 0 to 1, over a length of scale */
    event line;
} path;

static float crossing(const event *line, int axis, float plane)
{
    return (plane - line->from[axis]) / (line->to[axis] - line->from[axis]);
}

/* The line must not be parallel to a face. */
static path start_path(event line)
{
    path walk = {0, 0, 0, 1, 0, line};
    for (int axis = 0; axis < 3; axis++) {
        float low = crossing(&line, axis, 0), high = crossing(&line, axis, SIDE);
        float way = line.to[axis] - line.from[axis];
        walk.at = fmax(walk.at, fmin(low, high));
        walk.end = fmin(walk.end, fmax(low, high));
        walk.scale = hypot(walk.scale, way);
    }
    return walk;
}

/* Goes on to the nearest face. It looks a little ahead, so as not to stick at the last one. */
static int next_piece(path *walk)
{
    float ahead = walk->at + 1e-5F, next = walk->end;
    if (ahead >= walk->end)
        return 0;
    walk->voxel = 0;
    for (int axis = 2; axis >= 0; axis--) {
        float from = walk->line.from[axis], way = walk->line.to[axis] - from;
        float cell = fmin(fmax(floor(from + ahead * way), 0.0F), SIDE - 1.0F);
        next = fmin(next, crossing(&walk->line, axis, way > 0 ? cell + 1 : cell));
        walk->voxel = walk->voxel * SIDE + (int)cell;
    }
    next = fmax(next, ahead);
    walk->length = (next - walk->at) * walk->scale;
    walk->at = next;
    return 1;
}
