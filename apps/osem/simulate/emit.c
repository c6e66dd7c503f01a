#include "emit.h"

#include "random.h"
#include "source.h"

#include "common/failure.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct {
    const emission *scan;
    float (*crystals)[3];
    double steepest; /* the largest slope of a line through the phantom that can be detected */
    source decays;
    uint64_t state;
} generator;

/* A line through a point, with a unit direction in the x-y plane. Positions along it are measured
 * in that plane. */
typedef struct {
    double point[3], direction[2], slope;
} line;

/* Where the line meets a cylinder about the z axis that holds its point. */
static void intersect(const line *path, double radius, double ends[2])
{
    const double *point = path->point;
    double along = point[0] * path->direction[0] + point[1] * path->direction[1];
    double half = sqrt(along * along + radius * radius - point[0] * point[0] - point[1] * point[1]);
    ends[0] = -along - half;
    ends[1] = -along + half;
}

static double attenuation_factor(const phantom *object, const line *path)
{
    double ends[2];
    intersect(path, object->radius, ends);
    if (path->slope != 0) {
        double middle = -path->point[2] / path->slope;
        double half = fabs(object->length / 2 / path->slope);
        ends[0] = fmax(ends[0], middle - half);
        ends[1] = fmin(ends[1], middle + half);
    }
    return exp(-0.1 * PHANTOM_MU * (ends[1] - ends[0]) * sqrt(1 + path->slope * path->slope));
}

/* One attempt of rejection sampling: draws a line through a decay, and returns whether it is
 * detected. A ring's pairs of crystals are spread evenly in azimuth and in slope, so both are drawn
 * uniformly. A pair records activity in proportion to the length of its line within it, which grows
 * with the slope; hence the weight. */
static bool draw_detected(generator *self, line *path, uint32_t crystals[2])
{
    const phantom *object = self->scan->object;
    source_draw(&self->decays, &self->state, path->point);
    path->slope = draw_symmetric(&self->state) * self->steepest;
    double norm = sqrt(draw_in_disc(&self->state, path->direction));
    path->direction[0] /= norm;
    path->direction[1] /= norm;

    double ends[2];
    intersect(path, object->ring_radius, ends);
    for (int end = 0; end < 2; end++)
        if (fabs(path->point[2] + ends[end] * path->slope) >= object->ring_length / 2)
            return false;
    double weight = sqrt((1 + path->slope * path->slope) / (1 + self->steepest * self->steepest));
    if (self->scan->attenuation)
        weight *= attenuation_factor(object, path);
    double draw = draw_uniform(&self->state);
    if (draw >= weight || draw >= weight * phantom_activity(object, path->point))
        return false;

    for (int end = 0; end < 2; end++) {
        const double hit[3] = {path->point[0] + ends[end] * path->direction[0],
                               path->point[1] + ends[end] * path->direction[1],
                               path->point[2] + ends[end] * path->slope};
        crystals[end] = phantom_crystal_at(object, hit);
    }
    return true;
}

static double distance_from_middle(const skl_pet_event *event, const double point[3])
{
    double along = 0;
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        double step = (double)event->to[axis] - event->from[axis];
        along += step * (point[axis] - event->from[axis] - step / 2);
        square += step * step;
    }
    return along / sqrt(square);
}

/* Randoms are spread evenly over all pairs and, with time of flight, over the ring's diameter. */
static skl_pet_event draw_event(generator *self)
{
    const emission *scan = self->scan;
    double crystal_count = phantom_crystal_count(scan->object);
    double coincidence_window = scan->tof_fwhm > 0 ? 2 * scan->object->ring_radius : 1;
    skl_pet_event event = {
        .multiplicative = 1,
        .additive = (float)(scan->random_share * (double)scan->count /
                            (crystal_count * (crystal_count - 1) / 2) / coincidence_window),
    };

    bool is_random = draw_uniform(&self->state) < scan->random_share;
    line path = {0};
    uint32_t crystals[2] = {0};
    while (is_random && crystals[0] == crystals[1]) {
        crystals[0] = (uint32_t)(draw_uniform(&self->state) * crystal_count);
        crystals[1] = (uint32_t)(draw_uniform(&self->state) * crystal_count);
    }
    while (!is_random && !draw_detected(self, &path, crystals))
        continue;
    memcpy(event.from, self->crystals[crystals[0]], sizeof event.from);
    memcpy(event.to, self->crystals[crystals[1]], sizeof event.to);

    double sigma = scan->tof_fwhm / sqrt(8 * M_LN2);
    if (sigma > 0)
        event.tof = (float)(is_random ? draw_symmetric(&self->state) * coincidence_window / 2
                                      : distance_from_middle(&event, path.point) +
                                            sigma * draw_normal(&self->state));
    return event;
}

bool emit_events(const emission *scan, uint64_t first, size_t count, skl_pet_event *events)
{
    const phantom *object = scan->object;
    double shortest_chord =
        2 * sqrt(object->ring_radius * object->ring_radius - object->radius * object->radius);
    generator self = {
        .scan = scan,
        .crystals = allocate(phantom_crystal_count(object), sizeof *self.crystals, "the crystals"),
        .decays = source_of(object),
        .steepest = object->ring_length / shortest_chord,
    };
    if (!self.crystals)
        return false;
    for (uint32_t crystal = 0; crystal < phantom_crystal_count(object); crystal++)
        phantom_crystal(object, crystal, self.crystals[crystal]);

    for (size_t k = 0; k < count; k++) {
        uint64_t index = first + k;
        self.state = XXH3_64bits_withSeed(&index, sizeof index, scan->seed);
        events[k] = draw_event(&self);
    }
    free(self.crystals);
    return true;
}
