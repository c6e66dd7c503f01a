/* The preview is a few iterations of list-mode ML-EM on a coarse grid round the events' ends. It
 * is then smoothed, and the cells that stand out from the background are taken as the object. */
#include "preview.h"

#include "common/failure.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_PREVIEW_EVENTS = 300, MAX_SIDE = 48, ITERATIONS = 12 };

static size_t cell_count(const preview *self)
{
    return (size_t)self->size[0] * (size_t)self->size[1] * (size_t)self->size[2];
}

/* Fewer events get larger cells. They are cubes, unless the scanner is longer than it is wide.
 * Returns false if the ends span no area. */
static bool choose_cells(preview *self, const box *ends, size_t count)
{
    double side = fmin(MAX_SIDE, ceil(1.9 * cbrt((double)count)));
    double sides[3] = {box_side(ends, 0), box_side(ends, 1), box_side(ends, 2)};
    double width = quantile(sides, 3, 0.5);
    if (!(width > 0))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        self->cell[axis] = fmax(width, box_side(ends, axis)) / side;
        self->size[axis] = (int)(box_side(ends, axis) / self->cell[axis]) + 1;
        self->low[axis] = box_middle(ends, axis) - self->size[axis] * self->cell[axis] / 2;
    }
    return true;
}

/* Finds the cell of each of a line's points. The cell's index is built up an axis at a time,
 * from z to x. */
static void trace(const preview *self, const skl_pet_event *event, uint32_t *path)
{
    segment line = segment_of(event);
    memset(path, 0, PREVIEW_POINTS * sizeof *path);
    for (int axis = 2; axis >= 0; axis--) {
        double step = line.step[axis] / self->cell[axis] / PREVIEW_POINTS;
        double first = (line.from[axis] - self->low[axis]) / self->cell[axis] + step / 2;
        int last = self->size[axis] - 1;
        for (int point = 0; point < PREVIEW_POINTS; point++) {
            double position = first + point * step;
            int index = position <= 0 ? 0 : position >= last ? last : (int)position;
            path[point] = path[point] * (uint32_t)self->size[axis] + (uint32_t)index;
        }
    }
}

/* Expectation maximisation with a sensitivity of 1: each event is shared among the cells on its
 * line in proportion to their counts so far. */
static void iterate(preview *self, size_t count, float *ratios)
{
    memset(ratios, 0, cell_count(self) * sizeof *ratios);
    for (size_t k = 0; k < count; k++) {
        float sum = 0;
        for (int point = 0; point < PREVIEW_POINTS; point++)
            sum += self->counts[self->paths[k][point]];
        for (int point = 0; point < PREVIEW_POINTS; point++)
            ratios[self->paths[k][point]] += 1 / sum;
    }
    /* The floor keeps the arithmetic out of the slow subnormal numbers. */
    for (size_t cell = 0; cell < cell_count(self); cell++)
        self->counts[cell] = fmaxf(self->counts[cell] * ratios[cell], 1e-20F);
}

/* The sum over each cell and its 26 neighbours, an axis at a time. */
static void smooth(const preview *self, float *smoothed)
{
    memcpy(smoothed, self->counts, cell_count(self) * sizeof *smoothed);
    size_t stride = 1;
    for (int axis = 0; axis < 3; stride *= (size_t)self->size[axis++]) {
        size_t side = (size_t)self->size[axis];
        for (size_t row = 0; row < cell_count(self) / side; row++) {
            float *at = smoothed + row / stride * stride * side + row % stride, before = 0;
            for (size_t k = 0; k < side; k++, at += stride) {
                float own = *at;
                *at += before + (k + 1 < side ? at[stride] : 0);
                before = own;
            }
        }
    }
}

static void locate(const preview *self, size_t cell, double center[3])
{
    for (int axis = 0; axis < 3; cell /= (size_t)self->size[axis++])
        center[axis] =
            self->low[axis] + ((double)(cell % (size_t)self->size[axis]) + 0.5) * self->cell[axis];
}

/* Randoms gather along the crystals, where no object is. */
static bool is_in_bore(const preview *self, const box *ends, size_t cell)
{
    double center[3];
    locate(self, cell, center);
    return hypot(center[0] - box_middle(ends, 0), center[1] - box_middle(ends, 1)) <
           0.42 * box_width(ends);
}

/* Randoms and scatter spread over the whole bore, so the object is what stands well above the
 * dimmer part of its own plane, and is not faint beside the brightest cell. */
static void find_object(preview *self, const box *ends, size_t count, const float *smoothed)
{
    size_t plane_size = cell_count(self) / (size_t)self->size[2];
    assert(self->size[0] <= MAX_SIDE + 1 && self->size[1] <= MAX_SIDE + 1);
    double plane[(MAX_SIDE + 1) * (MAX_SIDE + 1)], brightest = 0, total = 0;
    for (size_t cell = 0; cell < cell_count(self); cell++)
        if (smoothed[cell] > brightest && is_in_bore(self, ends, cell))
            brightest = smoothed[cell];
    for (size_t first = 0; first < cell_count(self); first += plane_size) {
        size_t inside = 0;
        for (size_t cell = first; cell < first + plane_size; cell++)
            if (is_in_bore(self, ends, cell))
                plane[inside++] = smoothed[cell];
        double threshold = inside ? fmax(6 * quantile(plane, inside, 0.35), 0.1 * brightest) : 0;
        for (size_t cell = first; cell < first + plane_size; cell++) {
            if (smoothed[cell] > threshold && is_in_bore(self, ends, cell)) {
                object_cell *part = &self->object[self->object_count++];
                locate(self, cell, part->center);
                part->share = self->counts[cell];
                total += part->share;
            }
        }
    }

    /* Among mostly randoms, what stands out may be only noise. */
    self->object_share = total / (double)count;
    if (self->object_share < 0.3)
        self->object_count = 0;
    for (size_t k = 0; k < self->object_count; k++)
        self->object[k].share /= total;
}

/* Sets `extent` and `is_small`. Along each axis, the extent leaves out up to a hundredth of the
 * object's events at either end. */
static void measure_object(preview *self)
{
    self->is_small = self->object_count > 0;
    for (int axis = 0; axis < 3; axis++) {
        double profile[MAX_SIDE + 1] = {0};
        for (const object_cell *part = self->object; part < self->object + self->object_count;
             part++)
            profile[(int)((part->center[axis] - self->low[axis]) / self->cell[axis])] +=
                part->share;
        int first = 0, last = self->size[axis] - 1;
        for (double dropped = profile[first]; first < last && dropped < 0.01;)
            dropped += profile[++first];
        for (double dropped = profile[last]; first < last && dropped < 0.01;)
            dropped += profile[--last];
        self->extent.low[axis] = self->low[axis] + first * self->cell[axis];
        self->extent.high[axis] = self->low[axis] + (last + 1) * self->cell[axis];
        self->is_small &= axis == 2 || last - first < 4;
    }
}

bool preview_create(const skl_pet_event *events, size_t count, preview *self)
{
    *self = (preview){0};
    box ends = box_of_ends(events, count);
    if (count < MIN_PREVIEW_EVENTS || !choose_cells(self, &ends, count))
        return true;
    self->counts = allocate(cell_count(self), sizeof *self->counts, "checking the events");
    self->paths = allocate(count, sizeof *self->paths, "checking the events");
    self->object = allocate(cell_count(self), sizeof *self->object, "checking the events");
    float *work = allocate(cell_count(self), sizeof *work, "checking the events");
    bool ok = self->counts && self->paths && self->object && work;
    if (ok) {
        for (size_t k = 0; k < count; k++)
            trace(self, &events[k], self->paths[k]);
        for (size_t cell = 0; cell < cell_count(self); cell++)
            self->counts[cell] = 1;
        for (int iteration = 0; iteration < ITERATIONS; iteration++)
            iterate(self, count, work);
        smooth(self, work);
        find_object(self, &ends, count, work);
        measure_object(self);
    }
    free(work);
    return ok;
}

void preview_destroy(preview *self)
{
    free(self->counts);
    free(self->paths);
    free(self->object);
    *self = (preview){0};
}
