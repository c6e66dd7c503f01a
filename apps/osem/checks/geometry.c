#include "geometry.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

box box_empty(void)
{
    return (box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

void box_include(box *self, const float point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        self->low[axis] = fmin(self->low[axis], point[axis]);
        self->high[axis] = fmax(self->high[axis], point[axis]);
    }
}

box box_of_crystals(const scanner *machine)
{
    box all = box_empty();
    for (uint32_t row = 0; row < machine->crystal_count; row++)
        box_include(&all, machine->crystals[row]);
    return all;
}

box box_of_ends(const skl_pet_event *events, size_t count)
{
    box all = box_empty();
    for (size_t k = 0; k < count; k++) {
        box_include(&all, events[k].from);
        box_include(&all, events[k].to);
    }
    return all;
}

box box_of_grid(const skl_pet_grid *grid)
{
    box all;
    for (int axis = 0; axis < 3; axis++) {
        all.low[axis] = grid_position(grid, axis, -0.5);
        all.high[axis] = grid_position(grid, axis, grid->size[axis] - 0.5);
    }
    return all;
}

box_text box_describe(const box *self)
{
    box_text words;
    (void)snprintf(words.text, sizeof words.text,
                   "x %.4g to %.4g, y %.4g to %.4g and z %.4g to %.4g mm", self->low[0],
                   self->high[0], self->low[1], self->high[1], self->low[2], self->high[2]);
    return words;
}

bool box_clip(const box *self, const double from[3], const double step[3], double range[2])
{
    range[0] = 0;
    range[1] = 1;
    for (int axis = 0; axis < 3; axis++) {
        double to_low = self->low[axis] - from[axis], to_high = self->high[axis] - from[axis];
        if (step[axis] != 0) {
            range[0] = fmax(range[0], (step[axis] > 0 ? to_low : to_high) / step[axis]);
            range[1] = fmin(range[1], (step[axis] > 0 ? to_high : to_low) / step[axis]);
        } else if (to_low > 0 || to_high < 0) {
            return false;
        }
    }
    return range[0] < range[1];
}

segment segment_of(const skl_pet_event *event)
{
    segment line = {0};
    for (int axis = 0; axis < 3; axis++) {
        line.from[axis] = event->from[axis];
        line.step[axis] = (double)event->to[axis] - event->from[axis];
        line.length += line.step[axis] * line.step[axis];
    }
    line.length = sqrt(line.length);
    return line;
}

double segment_radius(const segment *line, double first, double last)
{
    const double *from = line->from, *step = line->step;
    double square = step[0] * step[0] + step[1] * step[1];
    double nearest = square > 0 ? -(from[0] * step[0] + from[1] * step[1]) / square : first;
    nearest = fmin(fmax(nearest, first), last);
    return hypot(from[0] + nearest * step[0], from[1] + nearest * step[1]);
}

static int compare_doubles(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

double quantile(double *values, size_t count, double share)
{
    assert(count > 0 && share >= 0 && share <= 1);
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(size_t)(share * (double)(count - 1))];
}
