/* Whether the grid, within its field of view, holds the object. Activity outside it is not just
 * missing: its events cross the grid too, and pile up in the voxels at the edge. */
#include "evidence.h"

#include <stdio.h>

/* The share of the events whose lines do not pass through the grid within `radius` of the z
 * axis. */
static double share_that_misses(const evidence *found, const box *grid, double radius)
{
    size_t missing = 0;
    for (size_t k = 0; k < found->input.count; k++) {
        segment line = segment_of(&found->input.events[k]);
        double range[2];
        missing += !box_clip(grid, line.from, line.step, range) ||
                   segment_radius(&line, range[0], range[1]) > radius;
    }
    return share_of_sample(found, missing);
}

/* The share of the object that lies outside the same region, by more than the preview's blur. */
static double share_left_out(const preview *activity, const box *grid, double radius)
{
    double outside = 0;
    for (size_t k = 0; k < activity->object_count; k++) {
        const double *center = activity->object[k].center;
        bool is_outside = hypot(center[0], center[1]) > radius + preview_blur(activity, 0);
        for (int axis = 0; axis < 3; axis++)
            is_outside |= fabs(center[axis] - box_middle(grid, axis)) >
                          box_side(grid, axis) / 2 + preview_blur(activity, axis);
        outside += is_outside ? activity->object[k].share : 0;
    }
    return outside;
}

void check_grid(const evidence *found)
{
    const plan *chosen = found->input.chosen;
    const preview *activity = &found->activity;
    box grid = box_of_grid(&chosen->model.grid);
    double radius = chosen->fov_radius > 0 ? chosen->fov_radius : INFINITY;
    char limit[64] = "";
    if (chosen->fov_radius > 0)
        (void)snprintf(limit, sizeof limit, ", within %.4g mm of the z axis", radius);

    double missing = share_that_misses(found, &grid, radius);
    double left_out = share_left_out(activity, &grid, radius);
    if (preview_is_sure_of(activity, left_out) && missing > 0.01) {
        warn("the grid cuts off %.0f%% of the activity, and %.0f%% of the events miss it: the "
             "object spans about %s, and the grid %s%s; change --size, --voxel, --center or "
             "--fov-radius",
             100 * left_out, 100 * missing, box_describe(&activity->extent).text,
             box_describe(&grid).text, limit);
        return;
    }

    /* Randoms miss a grid that holds the object, and that does no harm. */
    bool may_be_randoms =
        activity->counts || has_additive_terms(&found->input) || found->input.count < MIN_EVENTS;
    if (missing > (may_be_randoms ? 0.95 : 0.6))
        warn("%.0f%% of the events miss the grid, which spans %s%s; change --size, --voxel, "
             "--center or --fov-radius, and check that the events are in mm",
             100 * missing, box_describe(&grid).text, limit);
}
