/* Where the events come from: a coarse reconstruction of the sample over the whole scanner. It uses
 * the events' ends and nothing else, so every other input can be judged against it. */
#ifndef OSEM_CHECKS_PREVIEW_H
#define OSEM_CHECKS_PREVIEW_H

#include "geometry.h"

/* Each event's line is sampled at this many evenly spaced points. */
enum { PREVIEW_POINTS = 64 };

/* A cell of the object. */
typedef struct {
    double center[3];
    double share; /* of the object's events */
} object_cell;

/* Its voxels are called cells, to tell them from the image's. Zeroed, it is empty, and it stays
 * so if the events are too few to show anything. */
typedef struct {
    int size[3];
    double low[3], cell[3];            /* the corner, and a cell's sides, in mm */
    float *counts;                     /* the events from each cell, with x fastest */
    uint32_t (*paths)[PREVIEW_POINTS]; /* for each event, the cells of its points */

    object_cell *object; /* the cells that stand out from randoms and scatter */
    size_t object_count;
    double object_share; /* of all events */
    box extent;          /* of nearly all of the object */
    bool is_small;       /* the object is a cell or two across, so the preview blurs it */
} preview;

/* Destroy it whether or not this succeeds. */
bool preview_create(const skl_pet_event *events, size_t count, preview *self);
void preview_destroy(preview *self);

/* How far from its true place the preview may put a part of the object, along an axis. */
static inline double preview_blur(const preview *self, int axis)
{
    return (self->is_small ? 1.5 : 0.75) * self->cell[axis];
}

/* Whether this share of the object is more than the preview's noise. The noise grows with the
 * randoms, so the share is measured against all events. */
static inline bool preview_is_sure_of(const preview *self, double share)
{
    return share * self->object_share > 0.045;
}

#endif
